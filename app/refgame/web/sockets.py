"""Reading a participant's socket: limits first, then each command to the writer."""

import asyncio
import re
from collections import Counter
from functools import partial

import msgspec
from starlette.types import Receive, Scope, Send

from refgame.game.commands import Leave, Pick, Quit, Say
from refgame.store.entry import Arrival
from refgame.store.lobby import VisitStep
from refgame.store.moves import Move
from refgame.store.records import VisitRecord
from refgame.store.statements import to_json
from refgame.study.frozen import digest
from refgame.study.settings import NAME_PATTERN
from refgame.web.client import Client
from refgame.web.config import Config
from refgame.web.guards import Allowance, Allowances, client_address
from refgame.web.hub import Hub
from refgame.web.protocol import Pong, Refusal, decode_hello, decode_request

HELLO_SECONDS = 20
MESSAGE_BURST = 60
MESSAGES_PER_SECOND = 10
MOST_UNANSWERED = 8
TRY_LATER, POLICY = 1013, 1008
_PONG = to_json(Pong())


class Sockets:
    def __init__(self, hub: Hub, config: Config) -> None:
        self._hub, self._config = hub, config
        self._count = 0
        self._by_address: Counter[str] = Counter()
        most = config.most_sockets_per_address
        self._openings = Allowances(burst=4 * most, per_second=most / 10)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await receive()
        await send({"type": "websocket.accept"})
        address = client_address(scope)
        if (
            self._count >= self._config.most_sockets
            or self._by_address[address] >= self._config.most_sockets_per_address
            or not self._openings.of(address).spend()
        ):
            await send({"type": "websocket.close", "code": TRY_LATER, "reason": "too many sockets"})
            return
        self._count += 1
        self._by_address[address] += 1
        session = _Session(self._hub, self._config)
        sender = asyncio.create_task(session.client.deliver(send))
        try:
            await session.read(receive)
        finally:
            sender.cancel()
            session.end()
            self._count -= 1
            self._by_address[address] -= 1
            if not self._by_address[address]:
                del self._by_address[address]


class _Session:
    def __init__(self, hub: Hub, config: Config) -> None:
        self.client = Client()
        self._hub, self._config = hub, config
        self._allowance = Allowance(MESSAGE_BURST, MESSAGES_PER_SECOND)
        self._unanswered: set[str] = set()
        self._last_move = ""
        self._greeted = self._ended = False

    async def read(self, receive: Receive) -> None:
        impatience = asyncio.get_running_loop().call_later(HELLO_SECONDS, self._give_up)
        try:
            while (message := await receive())["type"] == "websocket.receive":
                text = message.get("text") or ""
                if not self._allowance.spend():
                    self.client.close("too_fast", POLICY)
                elif self._greeted:
                    self._request(text)
                else:
                    impatience.cancel()
                    self._hello(text)
        finally:
            impatience.cancel()

    def end(self) -> None:
        self._ended = True
        self._hub.detach(self.client)

    def _give_up(self) -> None:
        self.client.close("no_hello", POLICY)

    def _hello(self, text: str) -> None:
        self._greeted = True
        try:
            hello = decode_hello(text)
        except (msgspec.DecodeError, RecursionError):
            self.client.close("bad_link", POLICY)
            return
        if not re.fullmatch(NAME_PATTERN, hello.study) or not hello.recruitment_id.isprintable():
            self.client.close("bad_link")
            return
        arrival = Arrival(
            digest(hello.token),
            "bot" if self._config.rehearsal else "human",
            hello.tab,
            hello.recruitment_id,
            hello.try_out,
            hello.partner,
            hello.role,
        )
        self._hub.writer.lobby(hello.study, arrival, self._welcome)

    def _welcome(self, answer: str | VisitRecord | None) -> None:
        if not isinstance(answer, VisitRecord):
            self.client.close(str(answer))
        elif self._ended:
            left = VisitStep(answer.id, Leave(answer.visit.connection))
            self._hub.writer.lobby(answer.version.name, left)
        else:
            self._hub.attach(self.client, answer)

    def _request(self, text: str) -> None:
        client = self.client
        try:
            command = decode_request(text)
        except (msgspec.DecodeError, RecursionError):
            self._refuse("malformed")
            return
        key = getattr(command, "id", None)
        if key is None:
            client.post("pong", _PONG)
        elif key in self._unanswered:
            return
        elif client.version is None or len(self._unanswered) >= MOST_UNANSWERED:
            self._refuse("busy", key)
        elif isinstance(command, Say | Pick) and not client.game:
            self._refuse("out_of_turn", key)
        elif isinstance(command, Say | Pick) or (
            isinstance(command, Quit) and client.stage == "game"
        ):
            self._unanswered.add(key)
            move = Move(client.game, client.seat, command)
            self._hub.writer.move(move, partial(self._moved, key, isinstance(command, Quit)))
        else:
            self._unanswered.add(key)
            step = VisitStep(client.visit, command)
            self._hub.writer.lobby(client.version.name, step, partial(self._answered, key))

    def _moved(self, key: str, quits: bool, refusal: str | VisitRecord | None) -> None:
        self._answered(key, refusal)
        self.client.awaits_answer = not refusal
        if not refusal and not quits and key != self._last_move:
            # A game has only so many moves, so real ones may come at any speed.
            self._last_move = key
            self._allowance.left += 1

    def _answered(self, key: str, refusal: str | VisitRecord | None) -> None:
        self._unanswered.discard(key)
        if refusal:
            self._refuse(str(refusal), key)

    def _refuse(self, reason: str, key: str = "") -> None:
        self.client.post("refused", to_json(Refusal(reason, key)))
