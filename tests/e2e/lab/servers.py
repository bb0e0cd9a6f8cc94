"""Starts the real servers, and installs the project as its users do."""

import json
from pathlib import Path

from lab import http, kube, pki, vault, write_log
from lab.daemon import Daemon
from lab.state import LOOPBACK, PROJECT, exclusively, lab_dir, port_of, setting

ADDRESSES = (
    "etcd",
    "etcd-peer",
    "apiserver",
    "vault",
    "vault-tls",
    "moto",
    "google",
    "dead",
    "metrics",
    "live",
)
NAME = "keyferry"  # of the operator's namespace and ServiceAccount
ISSUER = "https://kubernetes.default.svc"
CONTROLLERS = (
    "garbagecollector,namespace,serviceaccount,clusterrole-aggregation,"
    "deployment,replicaset,statefulset,daemonset"
)
# Trades memory for CPU, which is scarcer.
GO_ENV = {"GOGC": "400"}


def _write_credentials() -> None:
    authority = pki.identity("lab-authority").save("ca")
    pki.identity(LOOPBACK, "localhost", issuer=authority).save("server")
    pki.identity("service-accounts").save("sa")
    (lab_dir() / "tokens.csv").write_text(f"{setting('admin-token')},admin,1,system:masters\n")
    (lab_dir() / "kubeconfig").write_text(json.dumps(kube.kubeconfig({"token": setting("admin-token")})))


def _start_etcd() -> None:
    clients, peers = f"http://{setting('etcd')}", f"http://{setting('etcd-peer')}"
    command = f"""etcd --logger zap --log-level error --heartbeat-interval 20 --election-timeout 200
        --listen-client-urls {clients} --advertise-client-urls {clients} --listen-peer-urls {peers}
        --initial-advertise-peer-urls {peers} --initial-cluster default={peers}"""
    Daemon("etcd").launch([*command.split(), "--data-dir", setting("etcd-data")], GO_ENV)


def _start_vault() -> None:
    listener = {"address": setting("vault-tls"), "tls_cert_file": "server.crt", "tls_key_file": "server.key"}
    config = {"disable_clustering": True, "listener": [{"tcp": listener}]}
    (lab_dir() / "vault-config.json").write_text(json.dumps(config))
    command = f"""vault server -dev -dev-no-store-token -dev-listen-address={setting("vault")}
        -config=vault-config.json -log-level=warn"""
    Daemon("vault").launch(command.split(), GO_ENV | {"VAULT_DEV_ROOT_TOKEN_ID": vault.root_token()})


def _api_is_ready() -> bool:
    try:
        return kube.request("GET", "/readyz").ok
    except (OSError, kube.Refused):
        return False


def start_api_server() -> None:
    command = f"""kube-apiserver --etcd-servers http://{setting("etcd")}
        --bind-address {LOOPBACK} --secure-port {port_of(setting("apiserver"))}
        --advertise-address {LOOPBACK} --endpoint-reconciler-type none
        --tls-cert-file server.crt --tls-private-key-file server.key --client-ca-file ca.crt
        --service-account-key-file sa.key --service-account-signing-key-file sa.key
        --service-account-issuer {ISSUER} --token-auth-file tokens.csv --authorization-mode RBAC
        --enable-admission-plugins OwnerReferencesPermissionEnforcement
        --service-cluster-ip-range 127.1.0.0/24
        --audit-policy-file {write_log.write_policy()} --audit-log-path {write_log.file()}"""
    server = Daemon("apiserver")
    server.launch(command.split(), GO_ENV)
    server.wait_until(_api_is_ready)


def install_project() -> None:
    kube.kubectl("apply", "-k", PROJECT / "crds")
    kube.kubectl("apply", "-k", PROJECT / "deploy")
    _wait_for_crds()


def _install_peer(crds: Path) -> None:
    kube.kubectl("apply", "--server-side", "-f", crds)
    kube.kubectl("create", "namespace", NAME)
    kube.kubectl("create", "serviceaccount", NAME, "--namespace", NAME)
    kube.kubectl(
        "create", "clusterrolebinding", NAME, "--clusterrole=cluster-admin", f"--serviceaccount={NAME}:{NAME}"
    )
    _wait_for_crds()


def _wait_for_crds() -> None:
    kube.kubectl("wait", "--for=condition=Established", "crd", "--all", "--timeout=120s")


def start_controller_manager() -> None:
    """Started after the CRDs exist, or garbage collection would lag behind discovery."""
    command = f"""kube-controller-manager --kubeconfig kubeconfig --leader-elect=false --secure-port 0
        --controllers {CONTROLLERS} --kube-api-qps 200 --kube-api-burst 400"""
    Daemon("controller-manager").launch(command.split(), GO_ENV)


def start_all(peer_crds: Path | None = None) -> None:
    _write_credentials()
    _start_etcd()
    _start_vault()
    start_api_server()
    if peer_crds:
        _install_peer(peer_crds)
    else:
        install_project()
    start_controller_manager()
    Daemon("vault").wait_until(lambda: http.answers(f"{vault.url()}/v1/sys/health"))


def moto_url() -> str:
    """Where the operator looks for AWS. Nothing listens there until `start_moto`."""
    return f"http://{setting('moto')}"


def start_moto() -> str:
    """Starts the stand-in for AWS unless it runs already, and gives its URL."""
    moto = Daemon("moto")
    with exclusively("moto"):
        if not moto.alive():
            moto.launch(["moto_server", "-H", LOOPBACK, "-p", str(port_of(setting("moto")))])
        moto.wait_until(lambda: http.answers(f"{moto_url()}/moto-api/"))
    return moto_url()
