"""The lab's Vault, as root."""

from typing import Any

from lab import http, markers
from lab.state import setting
from lab.waiting import until


def url() -> str:
    return f"http://{setting('vault')}"


def tls_url() -> str:
    """The same Vault, with a certificate from the lab's authority."""
    return f"https://{setting('vault-tls')}"


def root_token() -> str:
    return setting("vault-token")


def call(method: str, path: str, body: dict[str, Any] | str | None = None) -> dict[str, Any]:
    """A str `body` is sent as it is, for JSON that Python would rewrite."""
    payload: dict[str, Any] = {"data": body.encode()} if isinstance(body, str) else {"json": body}
    if isinstance(body, dict):
        markers.record_leaves([body.get(name) for name in ("data", "password", "secret_id")])
    reply = http.send(method, f"{url()}/v1/{path}", headers={"X-Vault-Token": root_token()}, **payload)
    assert reply.ok, f"Vault {method} {path}: HTTP {reply.status_code} {reply.text}"
    return dict(reply.json()) if reply.content else {}


def mount_kv(path: str, version: int = 2) -> None:
    call("POST", f"sys/mounts/{path}", {"type": "kv", "options": {"version": str(version)}})
    if version == 2:
        until(lambda: call("GET", f"{path}/config"), f"the mount {path}", pause=0.02)
