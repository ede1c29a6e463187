"""One participant's socket, as the rest of the server sees it."""

import asyncio

from starlette.types import Send

from refgame.store.records import Version
from refgame.store.statements import to_json
from refgame.web.protocol import Closed


class Client:
    """Keeps only the newest message of each kind, so a slow reader costs no memory."""

    def __init__(self) -> None:
        self.visit = ""
        self.connection = 0
        self.tab = ""
        self.version: Version | None = None
        self.stage = ""
        self.game = ""
        self.seat = 0
        self.visit_sequence = -1
        self.game_sequence = -1
        self.awaits_answer = False
        """Its command was a repeat, perhaps, so the view must be sent even if nothing changed."""
        self._outbox: dict[str, str] = {}
        self._close_code: int | None = None
        self._waiter: asyncio.Future[None] | None = None

    def post(self, kind: str, text: str) -> None:
        self._outbox[kind] = text
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    def close(self, reason: str, code: int = 1000) -> None:
        self._close_code = code
        self.post("closed", to_json(Closed(reason)))

    def give_way(self, tab: str) -> None:
        """To a newer socket. One from the same page is only a delayed attempt to reconnect."""
        self.close("reconnect" if tab == self.tab else "other_tab")

    async def deliver(self, send: Send) -> None:
        outbox, loop = self._outbox, asyncio.get_running_loop()
        try:
            while outbox or not self._close_code:
                if outbox:
                    await send({"type": "websocket.send", "text": outbox.pop(next(iter(outbox)))})
                else:
                    self._waiter = loop.create_future()
                    await self._waiter
            await send({"type": "websocket.close", "code": self._close_code})
        except (OSError, RuntimeError):
            return  # The other side has gone, and the reader is about to hear of it.
