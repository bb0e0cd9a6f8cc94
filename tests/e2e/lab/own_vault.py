"""Vaults as root, on a kept connection: the lab's, or one on disk that may be sealed and restarted."""

import json
import uuid
from typing import Any

import requests

from lab import http
from lab.daemon import Daemon
from lab.kube import Object
from lab.servers import GO_ENV
from lab.state import lab_dir, reserve_address


class Vault:
    def __init__(self, address: str, token: str) -> None:
        self.address, self.token = address, token
        self._session = requests.Session()
        self._session.trust_env = False

    def call(self, method: str, path: str, **body: Any) -> Object:
        """Gives {} for a 404, and raises an OSError for any other refusal."""
        url, headers = f"http://{self.address}/v1/{path}", {"X-Vault-Token": self.token}
        reply = self._session.request(method, url, json=body or None, headers=headers, timeout=60)
        if reply.status_code == 404 and method in ("GET", "LIST"):
            return {}
        reply.raise_for_status()
        return dict(reply.json()) if reply.content else {}


class OwnVault(Vault):
    def __init__(self) -> None:
        super().__init__(reserve_address(), "")
        self.daemon = Daemon(f"vault-{uuid.uuid4().hex[:6]}")
        self._config = lab_dir() / f"{self.daemon.name}-config.json"
        config = {
            "storage": {"file": {"path": f"{self.daemon.name}-data"}},
            "listener": {"tcp": {"address": self.address, "tls_disable": True}},
            "disable_mlock": True,
            "disable_clustering": True,
        }
        self._config.write_text(json.dumps(config))
        self.start()
        made = self.call("PUT", "sys/init", secret_shares=1, secret_threshold=1)
        self.token, self._key = made["root_token"], made["keys"][0]
        self.unseal()

    def start(self) -> None:
        """It comes up sealed."""
        self.daemon.launch(["vault", "server", f"-config={self._config}", "-log-level=warn"], GO_ENV)
        self.daemon.wait_until(lambda: http.answers(f"http://{self.address}/v1/sys/seal-status"))

    def seal(self) -> None:
        self.call("PUT", "sys/seal")

    def unseal(self) -> None:
        self.call("PUT", "sys/unseal", key=self._key)

    def count_tokens(self) -> int:
        """Without the root token."""
        return len(self.call("LIST", "auth/token/accessors")["data"]["keys"]) - 1
