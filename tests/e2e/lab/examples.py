"""Following a file of examples/ to the letter."""

import json
import os
import re
import subprocess
from pathlib import Path

from lab import kube, vault
from lab.space import Space
from lab.state import PROJECT, setting

EXAMPLES = PROJECT / "examples"


def shell_of(ns: Space, kubeconfig: Path, token: str) -> dict[str, str]:
    """The variables of a user who works in that namespace."""
    config = kube.kubeconfig({"token": token})
    config["contexts"][0]["context"]["namespace"] = ns.name
    kubeconfig.write_text(json.dumps(config))
    return {"PATH": os.environ["PATH"], "HOME": str(kubeconfig.parent), "KUBECONFIG": str(kubeconfig)}


def follow(ns: Space, text: str, folder: Path, **variables: str) -> None:
    """Runs the commands that are indented in its comments, then applies it, with the lab's Vault."""
    text = text.replace("YOUR_NAMESPACE", ns.name).replace("https://vault.example.com:8200", vault.url())
    variables |= {"VAULT_ADDR": vault.url(), "VAULT_TOKEN": vault.root_token()}
    variables |= shell_of(ns, folder / "admin", setting("admin-token"))
    commands = "\n".join(re.findall(r"^#   (.*)$", text, re.MULTILINE))
    subprocess.run(["bash", "-euo", "pipefail", "-c", commands], cwd=folder, env=variables, check=True)
    kube.kubectl("apply", "--namespace", ns.name, "-f", "-", stdin=text)
