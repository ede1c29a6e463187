"""Moving for bots and agents. The process that holds the person's socket does it."""

import asyncio
import logging
import random
import time
from concurrent.futures import ThreadPoolExecutor

from refgame.agents.partners import load_player
from refgame.agents.seats import Player
from refgame.game.commands import Stop
from refgame.game.places import partner_named
from refgame.game.state import State, seat_to_move
from refgame.store.database import is_outage
from refgame.store.moves import Move
from refgame.store.records import Setup, VisitRecord
from refgame.store.studies import read_assets
from refgame.store.writer import Writer

THINKING_LIMIT_SECONDS = 30
DELAY_SPREAD = 0.3
_log = logging.getLogger(__name__)


class Machines:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._players: dict[tuple[str, str], Player] = {}
        self._turns: dict[tuple[str, int, bool], asyncio.Task[None]] = {}
        self._loading = asyncio.Lock()
        self._threads = ThreadPoolExecutor(2, "agent")

    def consider(self, setup: Setup, state: State) -> None:
        seat, turn = seat_to_move(setup.plan, state), (setup.id, state.trial, not state.message)
        if seat is not None and seat == setup.plan.machine_seat and turn not in self._turns:
            self._turns[turn] = asyncio.create_task(self._move(setup, state, seat))
            self._turns[turn].add_done_callback(lambda _: self._turns.pop(turn))

    async def _move(self, setup: Setup, state: State, seat: int) -> None:
        settings, loop = setup.version.study.settings, asyncio.get_running_loop()
        # Seeded by the turn, so that a restart brings the same move.
        rng = random.Random(f"{settings.design.seed} {setup.id} {state.trial}")
        delay = partner_named(settings, setup.partner).delay_seconds
        if delay and state.trial and not state.message:
            delay = delay * rng.lognormvariate(0, DELAY_SPREAD) + settings.design.feedback_seconds
        else:
            delay *= rng.lognormvariate(0, DELAY_SPREAD)
        await asyncio.sleep(min(delay, setup.plan.turn_seconds / 2))
        failed = Move(setup.id, None, Stop("agent_failed"))
        try:
            player, view = await self._player(setup), setup.view(state, seat, time.time())
            async with asyncio.timeout(THINKING_LIMIT_SECONDS):
                command = await loop.run_in_executor(self._threads, player.act, view, rng)
        except Exception:
            _log.exception("the agent of game %s failed", setup.id)
            self._writer.move(failed)
            return

        def answered(refusal: str | VisitRecord | None) -> None:
            if refusal not in (None, "stale", "out_of_turn"):
                _log.error("the agent's move in game %s was refused: %s", setup.id, refusal)
                self._writer.move(failed)

        self._writer.move(Move(setup.id, seat, command), answered)

    async def _player(self, setup: Setup) -> Player:
        key, study = (setup.version.id, setup.partner), setup.version.study
        async with self._loading:
            while key not in self._players:
                asset = study.checkpoints.get(setup.partner)
                try:
                    wanted = [asset.address] if asset else []
                    content = await self._writer.database.read(read_assets, wanted)
                except Exception as error:
                    if not is_outage(error):
                        raise
                    await asyncio.sleep(1)
                    continue
                partner = partner_named(study.settings, setup.partner)
                data = content[asset.address] if asset else None
                self._players[key] = await asyncio.to_thread(load_player, study, partner, data)
        return self._players[key]
