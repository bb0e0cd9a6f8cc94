"""A proxy on loopback that reads HTTP/1.1, so that it can spoil single exchanges in chosen ways."""

import asyncio
import contextlib
import json
import logging
import random
import re
import socket
import ssl
import struct
import threading
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable

from lab.state import LOOPBACK

IDLE_SECONDS = 30
EXPIRED = {"kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": "Expired", "code": 410}
BROKEN = (OSError, EOFError, ValueError)

# It warns of each client that hangs up just as TLS begins.
logging.getLogger("asyncio").setLevel(logging.ERROR)

type Fault = Callable[[Link], Awaitable[None]]
type Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]


def _length(head: bytes) -> int:
    found = re.search(rb"\r\ncontent-length: *(\d+)", head, re.IGNORECASE)
    return int(found[1]) if found else 0


class Link:
    """One client's connection, and the request on it that is being served."""

    def __init__(self, proxy: "Proxy", client: Stream) -> None:
        self.proxy = proxy
        self._reader, self._writer = client
        self._server: Stream | None = None
        self._exchange: asyncio.Task[None] | None = None
        self._request = b""
        self.line = ""
        self.streaming = self.forgotten = self._waiting = False

    async def serve(self) -> None:
        """Reads on during an exchange, which is how a client that gives up is noticed."""
        try:
            while True:
                head = await self._reader.readuntil(b"\r\n\r\n")
                self._request = head + await self._reader.readexactly(_length(head))
                self.line = head.partition(b" HTTP/")[0].decode()
                self._end_exchange()
                self._waiting = True
                if not self.forgotten:
                    self._exchange = asyncio.create_task(self._answer())
        finally:
            if self._waiting:
                self.proxy.given_up.append(self.line)
            self._end_exchange()
            if self._server:
                self._server[1].transport.abort()

    def _end_exchange(self) -> None:
        if self._exchange:
            self._exchange.cancel()
        self.streaming = False

    async def _answer(self) -> None:
        with contextlib.suppress(*BROKEN):
            await self.proxy.choose(self.line)(self)
            self.streaming = self._waiting = False
            await asyncio.sleep(IDLE_SECONDS)
        self._waiting = False
        self._writer.close()

    async def reply(self) -> AsyncIterator[bytes]:
        """Hands the request to the server, and gives the very bytes of its reply, piece by piece."""
        if not self._server or self._server[0].at_eof():
            self._server = await asyncio.open_connection(LOOPBACK, self.proxy.behind, ssl=self.proxy.trust)
        reader, writer = self._server
        writer.write(self._request)
        head = await reader.readuntil(b"\r\n\r\n")
        self.proxy.statuses[int(head.split()[1])] += 1
        if b"\r\ntransfer-encoding: chunked" not in head.lower():
            yield head + await reader.readexactly(_length(head))
            return
        self.streaming = "watch=true" in self.line
        yield head
        size = 1
        while size:
            line = await reader.readline()
            size = int(line, 16)
            yield line + await reader.readexactly(size + 2)

    def send(self, data: bytes) -> None:
        self._writer.write(data)

    def reset(self) -> None:
        self._waiting = False
        with contextlib.suppress(OSError):
            if wire := self._writer.get_extra_info("socket"):
                wire.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self._writer.transport.abort()

    def forget(self) -> None:
        self.forgotten = True
        self._end_exchange()

    def expire(self) -> None:
        if self.streaming:
            self._end_exchange()
            self._waiting = False
            event = json.dumps({"type": "ERROR", "object": EXPIRED}).encode() + b"\n"
            self.send(b"%x\r\n%s\r\n0\r\n\r\n" % (len(event), event))
            self._writer.close()


async def pass_on(link: Link) -> None:
    async for piece in link.reply():
        link.send(piece)


async def reset(link: Link) -> None:
    link.reset()


async def stall(link: Link) -> None:
    while link.proxy.fault is not pass_on:
        await asyncio.sleep(0.1)
    await pass_on(link)


async def drip(link: Link) -> None:
    async for piece in link.reply():
        sent = 0
        while link.proxy.fault is not pass_on and sent < len(piece):
            link.send(piece[sent : sent + 1])
            sent += 1
            await asyncio.sleep(0.25)
        link.send(piece[sent:])


async def cut(link: Link) -> None:
    """The server acts, and its reply ends anywhere: in the head, in the body, or in an event."""
    chance = link.proxy.random
    async for piece in link.reply():
        is_chunked_head = b"chunked\r\n" in piece and piece.endswith(b"\r\n\r\n")
        if not is_chunked_head or chance.random() < 0.2:
            link.send(piece[: chance.randrange(1, len(piece))])
            raise EOFError
        link.send(piece)


async def lose_reply(link: Link) -> None:
    await anext(link.reply())
    raise EOFError


def refuse(status: int, body: str = "", *headers: str) -> Fault:
    async def fault(link: Link) -> None:
        head = "\r\n".join([f"HTTP/1.1 {status} No", f"Content-Length: {len(body)}", *headers])
        link.send(f"{head}\r\n\r\n{body}".encode())

    return fault


FAULTS: dict[str, Fault] = {
    "reset": reset,
    "stall": stall,
    "drip": drip,
    "cut": cut,
    "lost-reply": lose_reply,
    "429": refuse(429, "{}", "Retry-After: 1"),
    "500": refuse(500, '{"errors":["internal error"]}'),
    "503": refuse(503, "<html>no healthy upstream</html>"),
    "stray-404": refuse(404, "<html>no such route</html>"),
    "empty-200": refuse(200),
}


class Proxy:
    """Shows `identity` to its clients, and reaches the port `behind`, over TLS if there is a `trust`."""

    def __init__(
        self, behind: int, identity: ssl.SSLContext, trust: ssl.SSLContext | None, seed: int
    ) -> None:
        self.behind, self.identity, self.trust = behind, identity, trust
        self.random = random.Random(seed)
        self.fault: Fault = pass_on
        self.spoiled = 0
        self.statuses: Counter[int] = Counter()  # of the server's own replies
        self.given_up: list[str] = []  # the requests whose client hung up before the reply was whole
        self.links: set[Link] = set()
        self._share, self._only = 1.0, ""
        listener = socket.create_server((LOOPBACK, 0), backlog=512)
        self.port: int = listener.getsockname()[1]
        self._loop = asyncio.new_event_loop()
        self._listening = self._loop.run_until_complete(asyncio.start_server(self._accept, sock=listener))
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    async def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        link = Link(self, (reader, writer))
        self.links.add(link)
        with contextlib.suppress(*BROKEN):
            writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await writer.start_tls(self.identity)
            await link.serve()
        self.links.remove(link)
        writer.transport.abort()

    def choose(self, line: str) -> Fault:
        fault = self.fault
        if fault is pass_on or not re.search(self._only, line) or self.random.random() >= self._share:
            return pass_on
        self.spoiled += 1
        return fault

    def afflict(self, fault: Fault, share: float = 1, only: str = "") -> None:
        """Until `heal`, spoils that share of the requests whose method and path match `only`."""
        self._share, self._only, self.fault = share, only, fault

    def heal(self) -> None:
        self.fault = pass_on

    def count_live(self) -> int:
        return sum(not link.forgotten for link in list(self.links))

    def _to_each(self, act: Callable[[Link], None]) -> None:
        async def run() -> None:
            for link in list(self.links):
                act(link)

        asyncio.run_coroutine_threadsafe(run(), self._loop).result()

    def reset_connections(self) -> None:
        self._to_each(Link.reset)

    def forget_connections(self) -> None:
        """Those now open stay open and never carry another byte, as behind a balancer that lost them."""
        self._to_each(Link.forget)

    def expire_watches(self) -> None:
        self._to_each(Link.expire)

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._listening.close)
        self.reset_connections()
