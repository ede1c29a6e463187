"""A bot that goes through a whole visit over a real socket, as the browser does."""

import asyncio
import random
import secrets
from dataclasses import dataclass
from typing import Any, Literal

import msgspec
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from refgame.agents.seats import Player
from refgame.game import commands
from refgame.game.views import GameView
from refgame.study.frozen import FrozenStudy
from refgame.study.settings import Question
from refgame.web.protocol import Closed, Hello, Ping, Pong, Refusal, VisitView

Mishap = Literal["stall", "vanish", "reload", "fail_check", "come_back"]
QUIET_SECONDS = 3


class _StudyMessage(msgspec.Struct, tag="study"):
    pass


_decode = msgspec.json.Decoder(
    GameView | VisitView | Refusal | Closed | Pong | _StudyMessage
).decode


@dataclass(frozen=True)
class Fate:
    """What goes wrong for a visitor, and where: at a stage, or at a trial's number."""

    mishap: Mishap
    where: str | int


class _Gone(Exception):
    pass


class Visitor:
    def __init__(
        self, url: str, study: FrozenStudy, player: Player, seed: int, fate: Fate | None = None
    ) -> None:
        self.url, self.study, self.fate = url, study, fate
        self.token, self.recruitment_id = secrets.token_hex(24), secrets.token_hex(12)
        self.visit: VisitView | None = None
        self.game: GameView | None = None
        self._player, self._seed = player, seed
        self._pending: commands.Sent | None = None
        self._answered = ""
        self._stalled = False

    async def run(self) -> str:
        """The exit reason, or "gone" for a visitor who did not stay to hear it."""
        hello = {"study": self.study.settings.name, "recruitment_id": self.recruitment_id}
        while True:
            try:
                async with connect(
                    self.url, compression=None, ping_interval=None, proxy=None, close_timeout=1
                ) as socket:
                    await self.send(socket, Hello(token=self.token, tab=self.token[:8], **hello))  # type: ignore[arg-type]
                    if reason := await self._converse(socket):
                        return reason
            except _Gone:
                return "gone"
            except (OSError, WebSocketException):
                await asyncio.sleep(random.uniform(0.1, 0.4))

    async def send(self, socket: ClientConnection, command: commands.Command) -> None:
        await socket.send(msgspec.json.encode(command), text=True)

    async def saw(self, view: GameView) -> None:
        """Called with each view, before the visitor answers it."""
        self.game = view

    async def _converse(self, socket: ClientConnection) -> str | None:
        """None asks for a new socket."""
        quiet, greeted = 0, False
        while True:
            try:
                async with asyncio.timeout(QUIET_SECONDS):
                    message = _decode(await socket.recv())
            except TimeoutError:
                if (quiet := quiet + 1) > 2:
                    return None
                await self.send(socket, (greeted and self._pending) or Ping())
                continue
            quiet = 0
            if isinstance(message, Closed):
                return None if message.reason in ("reconnect", "failed") else message.reason
            if isinstance(message, Refusal) and message.reason not in ("stale", "busy"):
                raise RuntimeError(f"the server refused {self._pending}: {message.reason}")
            answered = getattr(message, "acknowledged", None) or getattr(message, "id", None)
            if (
                self._pending
                and answered == self._pending.id
                and getattr(message, "reason", "") != "busy"
            ):
                self._pending = None
            if isinstance(message, VisitView):
                self.visit = message
                if message.exit:
                    return message.exit.reason
                if not greeted and self._pending:
                    await self.send(socket, self._pending)
                greeted = True
            elif isinstance(message, GameView):
                await self.saw(message)
            else:
                if isinstance(message, Pong) and greeted and self._pending:
                    await self.send(socket, self._pending)
                continue
            if self._meets_fate(message):
                return None
            if command := self._reply(message):
                self._pending = command
                await self.send(socket, command)

    def _meets_fate(self, view: GameView | VisitView) -> bool:
        """True if the visitor drops this socket for another."""
        fate = self.fate
        if not fate or fate.where != (view.trial if isinstance(view, GameView) else view.stage):
            return False
        if fate.mishap == "vanish":
            raise _Gone
        if fate.mishap == "fail_check":
            return False
        self.fate, self._stalled = None, fate.mishap == "stall"
        if fate.mishap == "come_back" and self.study.settings.recruitment.entry == "prolific":
            self.token = secrets.token_hex(24)  # In another browser.
        return not self._stalled

    def _reply(self, view: GameView | VisitView) -> commands.Sent | None:
        if isinstance(view, GameView):
            moment = f"{view.pair} {view.trial} {view.role} {view.your_turn}"
        else:
            moment = f"{view.stage} {view.check_attempts} {view.acknowledged}"
        if self._stalled or moment == self._answered:
            return None
        if isinstance(view, GameView):
            rng = random.Random(f"{self._seed} {moment}")
            command = self._player.act(view, rng) if view.your_turn else None
        else:
            command = self._step(view)
        self._answered = moment if command else self._answered
        return command

    def _step(self, view: VisitView) -> Any:
        key = secrets.token_hex(6)
        match view.stage:
            case "consent":
                return commands.Consent(key, agree=True)
            case "instructions":
                return commands.Proceed(key)
            case "check":
                fails = self.fate is not None and self.fate.mishap == "fail_check"
                answers = tuple(0 if fails else one.answer for one in self.study.check)
                return commands.Check(key, view.check_attempts, answers)
            case "loading":
                return commands.Loaded(key, commands.Device())
            case "ready_check" | "away" | "offer":
                return commands.Ready(key)
            case "questionnaire":
                return commands.Survey(key, {q.name: _answer(q) for q in self.study.questionnaire})
        return None


def _answer(question: Question) -> str:
    return question.options[0] if question.options else {"number": "0"}.get(question.kind, "bot")
