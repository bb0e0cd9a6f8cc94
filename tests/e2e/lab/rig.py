"""A herd, the operators that serve it, and the proxies between them and both real servers.

The stores have a class of their own, so a rig can run beside the lab's shared operator.
"""

import ssl
import uuid
from collections.abc import Callable

from lab import kube, pki
from lab.herd import Herd
from lab.operator import ACCOUNT, LEASE, NAMESPACE, Operator
from lab.own_vault import Vault
from lab.proxy import Proxy
from lab.space import Space
from lab.state import LOOPBACK, lab_dir, port_of, setting

# Other tests' cluster-wide objects are not a rig's business.
NO_CLUSTER_KINDS = [
    f"--enable-cluster-{kind}-reconciler=false" for kind in ("store", "external-secret", "push-secret")
]


def election(duration: float, deadline: float, period: float) -> tuple[str, ...]:
    return (
        "--enable-leader-election",
        f"--leader-election-lease-duration={duration}s",
        f"--leader-election-renew-deadline={deadline}s",
        f"--leader-election-retry-period={period}s",
    )


def lease_holder() -> str:
    return str((kube.get("Lease", NAMESPACE, LEASE) or {}).get("spec", {}).get("holderIdentity", ""))


def leads(replica: Operator) -> bool:
    try:
        return replica.answers("/readyz") and "\nkeyferry_leader 1" in replica.metrics()
    except OSError:
        return False


def _new_authority() -> tuple[str, ssl.SSLContext]:
    """Its certificate, and a server's identity that it signed."""
    authority = pki.identity(f"authority-{uuid.uuid4().hex[:6]}")
    return authority.pem, pki.identity(LOOPBACK, issuer=authority).server()


class Rig:
    def __init__(
        self, spaces: list[Space], vault: Vault, interval: int, token_seconds: int, seed: int
    ) -> None:
        self.name = spaces[0].name
        self.herd = Herd(spaces, vault, interval, seed)
        self.replicas: list[Operator] = []
        identity, trust = pki.saved("server").server(), ssl.create_default_context(cafile=kube.ca_file())
        self.api = Proxy(port_of(setting("apiserver")), identity, trust, seed)
        self.provider = Proxy(port_of(vault.address), identity, None, seed)
        self.herd.trust(kube.ca_file().read_text())
        self.herd.add_stores(f"https://{LOOPBACK}:{self.provider.port}", token_seconds, controller=self.name)
        self._scope = [f"--namespace={self.name}", *NO_CLUSTER_KINDS] if len(spaces) == 1 else []
        self._anchor = ""
        self._account = lab_dir() / f"{self.name}-account"
        self._account.mkdir()
        self._mount_file("namespace", NAMESPACE)
        self._mount_file("ca.crt", kube.ca_file().read_text())
        self.rotate_api_token()

    def _mount_file(self, name: str, text: str) -> None:
        """In one step, as the kubelet does."""
        (self._account / "new").write_text(text)
        (self._account / "new").replace(self._account / name)

    def start(self, *flags: str, replica: Operator | None = None, direct: bool = False) -> Operator:
        """Starts a new replica, or one that has ended. A `direct` one goes round the API server's proxy."""
        if not replica:
            self.replicas.append(replica := Operator(f"{self.name}-{len(self.replicas)}"))
        flags = (*flags, f"--controller-class={self.name}", *self._scope)
        if direct:
            return replica.start(*flags, wait=False)
        route = {"KUBERNETES_SERVICE_PORT": str(self.api.port)}
        return replica.start(*flags, f"--service-account-dir={self._account}", env=route, wait=False)

    def rotate_api_token(self) -> None:
        """A token is bound to a Secret. The API server refuses it at most 10 s after that is deleted."""
        old, self._anchor = self._anchor, f"anchor-{uuid.uuid4().hex[:10]}"
        kube.apply({"kind": "Secret", "metadata": {"name": self._anchor}}, NAMESPACE)
        spec = {"boundObjectRef": {"apiVersion": "v1", "kind": "Secret", "name": self._anchor}}
        path = kube.path("ServiceAccount", NAMESPACE, ACCOUNT) + "/token"
        minted = kube.request("POST", path, json={"spec": spec | {"expirationSeconds": 86400}})
        self.api_token: str = minted.json()["status"]["token"]
        self._mount_file("token", self.api_token)
        if old:
            kube.delete("Secret", NAMESPACE, old)

    def rotate_api_authority(self, meanwhile: Callable[[], object] = lambda: None) -> None:
        """The server changes first, and `meanwhile` runs before the operator is given the new authority."""
        pem, self.api.identity = _new_authority()
        self.api.reset_connections()
        meanwhile()
        self._mount_file("ca.crt", pem)

    def rotate_provider_authority(self, meanwhile: Callable[[], object] = lambda: None) -> None:
        pem, self.provider.identity = _new_authority()
        self.provider.reset_connections()
        meanwhile()
        self.herd.trust(pem)

    def rotate_provider_credentials(self) -> None:
        self.herd.revoke_tokens()
        for namespace in self.herd.spaces:
            self.herd.destroy_secret_ids(namespace)
            self.herd.issue_secret_id(namespace)

    def close(self) -> None:
        self.herd.close()
        for proxy in (self.api, self.provider):
            proxy.heal()
        for replica in self.replicas:
            replica.stop()
        for proxy in (self.api, self.provider):
            proxy.close()
        kube.delete("Secret", NAMESPACE, self._anchor)
