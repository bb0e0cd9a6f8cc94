"""Bad manifests are refused by the CRDs alone."""

import pytest

from lab.faults import no_admission_rules
from lab.kube import refusal
from lab.manifests import entry, extract, find

DATA = [entry("pin", "db")]
FAKE = {"fake": {"data": [{"key": "pin", "value": "1"}]}}
TOKEN_TYPE = "kubernetes.io/service-account-token"


def policies(creation, deletion):
    return {"data": DATA, "target": {"creationPolicy": creation, "deletionPolicy": deletion}}


def template(**fields):
    return {"data": DATA, "target": {"template": fields}}


RULES = {
    "delete-unowned": (
        policies("Merge", "Delete"),
        "deletionPolicy=Delete must not be used when the controller",
    ),
    "merge-with-none": (
        policies("None", "Merge"),
        "deletionPolicy=Merge must not be used with creationPolicy=None",
    ),
    "no-entries": ({"dataFrom": None}, "either data or dataFrom should be specified"),
    "two-sources": ({"dataFrom": [extract("db") | find("db")]}, "cannot be set at the same time"),
    "no-source": ({"dataFrom": [{}]}, "either extract, find, or sourceRef must be set"),
    "duplicate-key": (
        {"data": [*DATA, entry("x", "db"), entry("pin", "other")]},
        "duplicate secretKey found",
    ),
    "account-token": (
        template(type=TOKEN_TYPE, metadata={"annotations": {"kubernetes.io/service-account.name": "a"}}),
        "is not allowed",
    ),
    "bootstrap-token": (template(type="bootstrap.kubernetes.io/token"), "is not allowed"),
    "template-path": (
        template(templateFrom=[{"literal": "a: b", "target": "type"}]),
        "when targeting a Secret",
    ),
}


@pytest.mark.parametrize(("spec", "phrase"), RULES.values(), ids=RULES)
def test_a_bad_external_secret_is_refused_with_the_reason(ns, spec, phrase):
    assert phrase in refusal(lambda: ns.external_secret(**spec))


@pytest.mark.parametrize(
    ("spec", "field"),
    [
        ({"data": [entry("a/b", "db")]}, "secretKey"),
        ({"dataFrom": [extract("db") | {"sourceRef": {}}]}, "sourceRef"),
        (policies("Sometimes", "Retain"), "creationPolicy"),
    ],
    ids=["secretKey", "empty-sourceRef", "enum"],
)
def test_the_schema_refuses_a_malformed_field(ns, spec, field):
    assert field in refusal(lambda: ns.external_secret(**spec))


def test_near_misses_of_the_rules_are_admitted(ns):
    for number, spec in enumerate(
        [
            policies("Orphan", "Delete"),
            policies("Owner", "Merge") | {"data": DATA * 2},
            {"dataFrom": [extract("db") | {"sourceRef": {"storeRef": {"name": "other"}}}]},
            template(type=TOKEN_TYPE),
            template(templateFrom=[{"literal": "a: b", "target": "lAbElS"}]),
            {"data": [entry(f"k{n}", "db") for n in range(200)]},
        ]
    ):
        assert ns.external_secret(f"near{number}", **spec)["metadata"]["generation"] == 1


def test_a_store_needs_exactly_one_provider(ns):
    assert "provider" in refusal(lambda: ns.put_store(FAKE | ns.vault_provider()))


def test_a_negative_store_interval_is_refused(ns):
    assert "refreshInterval" in refusal(lambda: ns.put_store(FAKE, ns.name, refreshInterval=-5))


def test_a_namespace_regex_that_does_not_compile_makes_the_store_not_ready(ns):
    ns.put_store(FAKE, ns.name, "ClusterSecretStore", conditions=[{"namespaceRegexes": ["team-(a"]}])
    condition = ns.outcome(ns.name, "ClusterSecretStore")
    assert (condition["status"], condition["reason"]) == ("False", "InvalidProviderConfig")
    assert "team-(a" in condition["message"]


@pytest.mark.alone
def test_the_controller_checks_the_rules_again_where_the_schema_does_not(ns):
    ns.fake_store({"db": '{"pin": "1"}', "other": "2"})
    with no_admission_rules():
        for name, (spec, _) in RULES.items():
            ns.external_secret(name, **spec)
        for name, (_, phrase) in RULES.items():
            assert phrase in ns.wait_failed(name)["message"]
            assert ns.data(name) is None
            ns.delete("ExternalSecret", name)
            ns.wait_gone(name)
