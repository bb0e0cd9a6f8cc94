"""SECURITY.md stays true to deploy/, and to the tests that it names."""

import re

import yaml

from lab.state import PROJECT

PAGE = (PROJECT / "SECURITY.md").read_text()


def documents(folder):
    return [
        found
        for file in (PROJECT / folder).rglob("*.yaml")
        for found in yaml.load_all(file.read_text(), yaml.CSafeLoader)
    ]


def granted():
    """Every role but those for people, which are aggregated into the built-in ones."""
    return {
        (role["metadata"]["name"], resource, verb)
        for role in documents("deploy")
        if role["kind"] in ("Role", "ClusterRole") and "aggregate-to" not in str(role["metadata"])
        for rule in role["rules"]
        for resource in rule["resources"]
        for verb in rule["verbs"]
    }


def explained():
    generators = {
        file.stem
        for file in (PROJECT / "crds").glob("*.yaml")
        if "group: generators." in file.read_text()
        and file.stem not in ("clustergenerators", "generatorstates")
    }
    rows = PAGE.partition("| Role | Resources | Verbs | Used to |\n")[2].partition("\n\n")[0].splitlines()[1:]
    role, rights = "", set()
    for row in rows:
        named, resources, verbs, purpose = (cell.strip().replace("`", "") for cell in row.split("|")[1:-1])
        assert purpose, row
        role = named or role
        for listed in resources.split(", "):
            for resource in generators if listed == "generators" else {listed}:
                rights |= {(role, resource, verb) for verb in verbs.split(", ")}
    return rights


def test_every_right_of_the_operator_is_explained_and_no_other():
    assert ("keyferry", "secrets", "get") in granted()
    assert explained() == granted()


def test_the_tests_that_it_names_exist():
    named = re.findall(r"`((?:e2e|unit)/[\w/.]+)`", PAGE)
    assert named
    assert [path for path in named if not (PROJECT / "tests" / path).is_file()] == []
