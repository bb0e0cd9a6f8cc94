"""A tenant with large input, whose Vault is a stand-in that answers any reply at no cost."""

import json
from typing import Any

from bench.instruments import write
from lab import kube, vault
from lab.faults import NO_RETRIES
from lab.http import Answer, Reply, Request, Server, forward_to
from lab.kube import Object
from lab.space import ES, Space
from lab.waiting import until


def secret(data: Object | str) -> Reply:
    """Vault's reply for a secret. A str is JSON text."""
    text = data if isinstance(data, str) else json.dumps(data, separators=(",", ":"))
    return Reply(body=('{"data":{"data":' + text + "}}").encode())


class Tenant:
    """Every key of its stores holds `reply`, and a listing has `listed` names."""

    def __init__(self, reply: Reply | Answer, listed: int = 0, stores: int = 1) -> None:
        self.space = Space()
        self.stores = [f"store-{number}" for number in range(stores)]
        self._reply, self._listed = reply, listed
        self._server = Server(self._answer)
        provider = self.space.vault_provider(server=self._server.url)
        for name in self.stores:
            self.space.store(provider, name, retrySettings=NO_RETRIES)

    def _answer(self, request: Request) -> Reply | None:
        if "/data/" in request.path:
            return self._reply(request) if callable(self._reply) else self._reply
        if "/metadata" in request.path:
            return Reply(body={"data": {"keys": [f"k{number}" for number in range(self._listed)]}})
        return forward_to(vault.url())(request)

    def add(self, number: int, spec: Object) -> None:
        self.create(ES, f"app-{number}", {"secretStoreRef": {"name": self.store_of(number)}} | spec)

    def store_of(self, number: int) -> str:
        return self.stores[number % len(self.stores)]

    def create(self, kind: str, name: str, spec: Object) -> None:
        """Not applied, which costs the API server far more for a large object."""
        body = {
            "apiVersion": "external-secrets.io/v1",
            "kind": kind,
            "metadata": {"name": name},
            "spec": spec,
        }
        write("POST", kube.path(kind, self.space.name), body)

    def outcome(self, number: int, timeout: float = 300) -> Object:
        return until(lambda: self.space.condition(f"app-{number}"), "a condition", timeout)

    def __enter__(self) -> "Tenant":
        return self

    def __exit__(self, *_: Any) -> None:
        self.space.close()
        kube.delete("Secret", self.space.name)
        self._server.close()
