"""Measuring tools that are cheap enough to share the cores with what they measure."""

import asyncio
import contextlib
import http.client
import json
import re
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import cast

from lab import kube, vault
from lab.state import LOOPBACK, port_of, setting

_local = threading.local()


def _connect_to_api() -> http.client.HTTPSConnection:
    trust = ssl.create_default_context(cafile=kube.ca_file())
    return http.client.HTTPSConnection(setting("apiserver"), context=trust)


def write(method: str, path: str, body: kube.Object) -> kube.Object:
    """One API write, on this thread's own connection."""
    if time.monotonic() > getattr(_local, "usable_until", 0):  # the server closes idle ones
        _local.connection = _connect_to_api()
    kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
    headers = {"Authorization": f"Bearer {setting('admin-token')}", "Content-Type": kind}
    _local.connection.request(method, path, json.dumps(body), headers)
    reply = _local.connection.getresponse()
    text = reply.read()
    _local.usable_until = time.monotonic() + 30
    assert reply.status < 300, f"{method} {path}: {text!r}"
    return dict(json.loads(text))


def seed_vault(secrets: Iterable[tuple[str, dict[str, str]]]) -> None:
    """Puts each key with its values in the KV v2 engine `secret`."""
    with contextlib.closing(http.client.HTTPConnection(setting("vault"))) as connection:
        for key, data in secrets:
            body = json.dumps({"data": data}).encode()
            connection.request("POST", f"/v1/secret/data/{key}", body, {"X-Vault-Token": vault.root_token()})
            reply = connection.getresponse()
            text = reply.read()
            assert reply.status < 300, f"Vault POST {key}: {text!r}"


def each[T, R](function: Callable[[T], R], inputs: Iterable[T]) -> list[R]:
    with ThreadPoolExecutor(16) as pool:
        return list(pool.map(function, inputs))


def api_writes(resources: str = "secrets|externalsecrets|events") -> int:
    """Writes that the API server has handled, by default of the kinds that an operator makes."""
    pattern = (
        rf'^apiserver_request_total\{{.*resource="(?:{resources})"'
        r'.*verb="(?:POST|PUT|PATCH|APPLY|DELETE)".*\} (\S+)$'
    )
    return round(sum(map(float, re.findall(pattern, kube.request("GET", "/metrics").text, re.M))))


class Syncs:
    """Watches the ExternalSecrets: when each first became ready, how often they were refreshed, which failed.

    It searches the text of each event, which costs less than parsing it. The server sorts the members.
    """

    NAME = re.compile(rb'"name":"([^"]+)","namespace":"')
    REFRESH_TIME = re.compile(rb'"refreshTime":"([^"]+)"')

    def __init__(self, selector: str = "") -> None:
        self.ready_at: dict[str, float] = {}
        self.synced_at: dict[str, float] = {}
        self.failed: set[str] = set()
        self.count = 0
        self._refresh_time: dict[str, bytes] = {}
        query = f"watch=1&resourceVersion=0&timeoutSeconds=7200&labelSelector={selector}"
        url = f"{kube.path('ExternalSecret')}?{query}"
        threading.Thread(target=self._watch, args=(url,), daemon=True).start()

    def _watch(self, url: str) -> None:
        with contextlib.suppress(OSError, http.client.HTTPException):  # the lab's end cuts the stream
            while True:  # the server ends a watch that falls behind
                connection = _connect_to_api()
                connection.request("GET", url, headers={"Authorization": f"Bearer {setting('admin-token')}"})
                stream, rest = connection.getresponse(), b""
                while chunk := stream.read1(1 << 16):
                    *events, rest = (rest + chunk).split(b"\n")
                    for event in events:
                        self._note(event)
                time.sleep(0.1)

    def _note(self, event: bytes) -> None:
        if not (named := self.NAME.search(event)):
            return
        name = named[1].decode()
        if b'"reason":"SecretSyncedError"' in event:
            self.failed.add(name)
        if (refreshed := self.REFRESH_TIME.search(event)) and self._refresh_time.get(name) != refreshed[1]:
            self._refresh_time[name] = refreshed[1]
            self.synced_at[name] = time.monotonic()
            self.ready_at.setdefault(name, self.synced_at[name])
            self.count += 1


class VaultFront:
    """Puts Vault a network hop away and counts requests. With `hung` set it answers nothing."""

    DELAY = 0.010

    def __init__(self) -> None:
        listener = socket.create_server((LOOPBACK, 0), backlog=1024)
        self.url = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
        self.requests = self.logins = 0
        self.hung = False
        threading.Thread(target=asyncio.run, args=(self._serve(listener),), daemon=True).start()

    async def _serve(self, listener: socket.socket) -> None:
        loop = asyncio.get_running_loop()
        server = await loop.create_server(lambda: _Caller(self), sock=listener, backlog=1024)
        await server.serve_forever()


class _End(asyncio.BufferedProtocol):
    """One of the two sockets of a relayed connection. Callbacks cost less CPU than streams."""

    other: "_End"
    transport: asyncio.Transport

    def __init__(self) -> None:
        self.buffer = memoryview(bytearray(1 << 16))

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def get_buffer(self, sizehint: int) -> memoryview:
        return self.buffer

    def buffer_updated(self, nbytes: int) -> None:
        self.other.send(bytes(self.buffer[:nbytes]))

    def send(self, chunk: bytes) -> None:
        if not self.transport.is_closing():
            self.transport.write(chunk)

    def connection_lost(self, exc: Exception | None) -> None:
        if hasattr(self, "other"):
            self.other.transport.close()


class _Caller(_End):
    REQUEST = re.compile(rb"[A-Z]+ (/v1/\S*) HTTP/1")

    def __init__(self, front: VaultFront) -> None:
        super().__init__()
        self.front, self.loop = front, asyncio.get_running_loop()
        self.held: list[bytes] = []

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        # asyncio does this only on sockets that it made itself.
        transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.transport.pause_reading()
        self.connecting = self.loop.create_task(self._connect())

    async def _connect(self) -> None:
        _, self.other = await self.loop.create_connection(_End, LOOPBACK, port_of(setting("vault")))
        self.other.other = self
        self.transport.resume_reading()

    def buffer_updated(self, nbytes: int) -> None:
        chunk = bytes(self.buffer[:nbytes])
        if request := self.REQUEST.match(chunk):
            self.front.requests += 1
            self.front.logins += request[1].endswith(b"/login")
            if not self.front.hung:
                self.loop.call_later(self.front.DELAY, self._release)
        if request or self.held:
            self.held.append(chunk)
        else:
            self.other.send(chunk)

    def _release(self) -> None:
        self.other.send(b"".join(self.held))
        self.held.clear()
