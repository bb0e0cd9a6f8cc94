"""Looks for secret values at once. `lab.audit` does so for the whole run, at its end."""

import json
import uuid

from lab import audit, kube, markers
from lab.operator import Operator
from lab.space import Space


def marker() -> str:
    """A value that appears nowhere by chance, and that the audit looks for."""
    value = f"mark0{uuid.uuid4().hex[:13]}"
    markers.record(value)
    return value


def leaks(ns: Space, *secrets: str) -> list[str]:
    """The places that show one of `secrets`."""
    markers.record(*secrets)
    owners = kube.items("ExternalSecret", ns.name) + kube.items("SecretStore", ns.name)
    owners += kube.items("PushSecret", ns.name) + kube.items("ClusterSecretStore")
    places = {
        "log": Operator().log.read_text(errors="replace"),
        "events": json.dumps(kube.items("Event", ns.name)),
        "status": json.dumps([owner.get("status") for owner in owners]),
        "metrics": Operator().metrics(),
    }
    forms = {form.decode(errors="replace") for secret in secrets for form in audit.forms(secret.encode())}
    return [place for place, text in places.items() if any(form in text for form in forms)]
