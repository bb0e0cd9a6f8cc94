"""The API server's own audit log, of the writes made by the accounts of one namespace."""

import json
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from lab.kube import Object
from lab.state import lab_dir

NAMESPACE = "logged"


def file() -> Path:
    return lab_dir() / "writes.jsonl"


def write_policy() -> Path:
    writes = {
        "userGroups": [f"system:serviceaccounts:{NAMESPACE}"],
        "verbs": ["create", "update", "patch", "delete"],
    }
    leases = {"resources": [{"group": "coordination.k8s.io"}]}
    rules = [writes | leases | {"level": "Request"}, writes | {"level": "Metadata"}]
    policy = {"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"]}
    path = lab_dir() / "writes-policy.json"
    path.write_text(json.dumps(policy | {"rules": rules}))
    return path


@dataclass(frozen=True)
class Write:
    account: str
    verb: str
    resource: str
    subresource: str
    namespace: str
    name: str
    began: datetime
    ended: datetime
    accepted: bool
    holder: str  # Of a Lease.


def _write(event: Object) -> Write:
    about = event["objectRef"]
    return Write(
        account=event["user"]["username"].rpartition(":")[2],
        verb=event["verb"],
        resource=about["resource"],
        subresource=about.get("subresource", ""),
        namespace="" if about["resource"] == "namespaces" else about.get("namespace", ""),
        name=about.get("name", ""),
        began=datetime.fromisoformat(event["requestReceivedTimestamp"]),
        ended=datetime.fromisoformat(event["stageTimestamp"]),
        accepted=event["responseStatus"]["code"] < 300,
        holder=event.get("requestObject", {}).get("spec", {}).get("holderIdentity", ""),
    )


def writes() -> list[Write]:
    """Refused ones too, in the order of their arrival."""
    whole_lines = file().read_text().split("\n")[:-1]
    return sorted((_write(json.loads(line)) for line in whole_lines), key=lambda write: write.began)
