"""A scriptable HTTP server on loopback: a stand-in, or a counting, failing front for a real one."""

import json
import socket
import ssl
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import requests

from lab import markers


@dataclass
class Request:
    method: str
    path: str
    headers: dict[str, str]  # names in lower case
    body: bytes
    wire: socket.socket  # for answers that are not HTTP


@dataclass
class Reply:
    status: int = 200
    body: Any = b""  # bytes, str, or anything that JSON can hold
    headers: dict[str, str] = field(default_factory=dict)

    def encoded(self) -> bytes:
        if isinstance(self.body, bytes):
            return self.body
        return (self.body if isinstance(self.body, str) else json.dumps(self.body)).encode()


type Answer = Callable[[Request], Reply | None]


def send(method: str, url: str, **options: Any) -> requests.Response:
    """One request, whatever proxy the user's environment names."""
    with requests.Session() as session:
        session.trust_env = False
        options.setdefault("timeout", 60)
        reply = session.request(method, url, **options)
    if not options.get("stream") and "text/plain" not in reply.headers.get("Content-Type", ""):
        markers.record_message(reply.content, {})
    return reply


def answers(url: str) -> bool:
    try:
        return send("GET", url).ok
    except requests.RequestException:
        return False


def forward_to(url: str) -> Answer:
    def answer(request: Request) -> Reply:
        reply = send(
            request.method,
            url + request.path,
            headers=request.headers,
            data=request.body,
            allow_redirects=False,
        )
        kept = {k: v for k, v in reply.headers.items() if k.lower().startswith(("content-type", "x-"))}
        return Reply(reply.status_code, reply.content, kept)

    return answer


class Server(ThreadingHTTPServer):
    """`answer` may be replaced at any time, may block, and drops the connection by giving None."""

    request_queue_size = 512

    def __init__(self, answer: Answer, tls: ssl.SSLContext | None = None, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.answer = answer
        self.requests: list[Request] = []
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self) -> None:
        self.answer = lambda request: None
        self.shutdown()
        self.server_close()

    def count(self, path_part: str = "") -> int:
        return sum(path_part in request.path for request in self.requests)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A client that hangs up is part of the tests, not news."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def _body(self) -> bytes:
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def _serve(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, self.path, headers, self._body(), self.connection)
        self.server.requests.append(request)
        markers.record_message(request.body, headers)
        reply = self.server.answer(request)
        if reply is None:
            self.close_connection = True
            return
        payload = reply.encoded()
        markers.record_message(payload, {})
        self.send_response(reply.status)
        for name, value in ({"Content-Length": str(len(payload))} | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(payload)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_LIST = _serve

    def log_message(self, format: str, *args: Any) -> None:
        pass
