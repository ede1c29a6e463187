"""A plain round-robin TCP proxy on loopback that can lag, cut and silence its connections."""

import asyncio
import contextlib
import itertools
import time


class Link:
    def __init__(self, writers):
        self.writers = writers
        self.silent = False
        self.heard_at = time.monotonic()

    def cut(self):
        for writer in self.writers:
            writer.transport.abort()


class Proxy:
    def __init__(self, ports, lag_seconds=0.0):
        self.ports, self.lag_seconds = ports, lag_seconds
        self.links = []
        self._turns = itertools.count()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0, backlog=1000)
        self.port = self._server.sockets[0].getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.socket_url = f"ws://127.0.0.1:{self.port}/socket"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self.close_idle(0)

    def close_idle(self, seconds):
        idle = [link for link in self.links if time.monotonic() - link.heard_at >= seconds]
        for link in idle:
            link.cut()
        return len(idle)

    async def _serve(self, reader, writer):
        port = self.ports[next(self._turns) % len(self.ports)]
        try:
            back_reader, back_writer = await asyncio.open_connection("127.0.0.1", port)
        except OSError:
            writer.transport.abort()
            return
        link = Link([writer, back_writer])
        self.links.append(link)
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.gather(
                self._pump(link, reader, back_writer), self._pump(link, back_reader, writer)
            )
        self.links.remove(link)

    async def _pump(self, link, reader, writer):
        def later(action, *arguments):
            if link.silent:
                return
            if self.lag_seconds:
                asyncio.get_running_loop().call_later(self.lag_seconds, action, *arguments)
            else:
                action(*arguments)

        with contextlib.suppress(OSError):
            while data := await reader.read(65536):
                link.heard_at = time.monotonic()
                later(lambda data: writer.is_closing() or writer.write(data), data)
        later(writer.close)
