"""The rows of the conformance suite. A provider joins it with a file here, and a line in `ROWS`."""

from collections.abc import Iterable
from typing import Any

import pytest

from lab.rows.aws import ParameterStore, SecretsManager
from lab.rows.azure import Azure
from lab.rows.bitwarden import Bitwarden
from lab.rows.doppler import Doppler
from lab.rows.fake import Fake
from lab.rows.gcp import Gcp
from lab.rows.infisical import Infisical
from lab.rows.kubernetes import Kubernetes
from lab.rows.onepassword import OnePassword
from lab.rows.row import ODD_KEYS, BlobRow, Front, Row
from lab.rows.vault import OpenBao, Vault
from lab.rows.webhook import Webhook

__all__ = ["BYTES", "ODD_KEYS", "ROWS", "TEXT", "BlobRow", "Front", "Row", "marked", "over"]

TEXT = ' \tpä"ss\\ <&>\u2028€ 1.50\r\n\n'.encode()
BYTES = bytes(range(256))

ROWS: list[type[Row]] = [
    Vault,
    OpenBao,
    Fake,
    Webhook,
    Kubernetes,
    Azure,
    Gcp,
    SecretsManager,
    ParameterStore,
    OnePassword,
    Bitwarden,
    Infisical,
    Doppler,
]


def marked(rows: Iterable[type[Row]]) -> list[Any]:
    return [pytest.param(row, marks=[pytest.mark.alone] if row.restarts_operator else []) for row in rows]


def over(rows: Iterable[type[Row]]) -> pytest.MarkDecorator:
    """Runs a test once for each, through its file's `row` fixture."""
    return pytest.mark.parametrize("row", marked(rows), indirect=True)
