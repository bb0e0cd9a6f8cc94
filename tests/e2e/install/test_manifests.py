"""What crds/ and deploy/ give to a cluster."""

import re

import pytest
import yaml

from lab import kube
from lab.manifests import entry, token_auth
from lab.operator import ACCOUNT, LEASE, NAMESPACE
from lab.state import PROJECT
from lab.waiting import until

GROUP = "external-secrets.io"
GENERATORS = f"generators.{GROUP}"
KINDS = [file.stem for file in sorted((PROJECT / "crds").glob("*.yaml")) if file.stem != "kustomization"]


def crd(kind):
    return yaml.load((PROJECT / f"crds/{kind}.yaml").read_text(), yaml.CSafeLoader)["spec"]


def pod_template():
    return kube.get("Deployment", NAMESPACE, "keyferry")["spec"]["template"]


def test_the_pod_passes_restricted_pod_security_with_a_read_only_root():
    def create(spec):
        pod = {"metadata": {"name": "trial"}, "spec": spec}
        kube.request("POST", kube.path("Pod", NAMESPACE), json=pod, params={"dryRun": "All"})

    spec = pod_template()["spec"]
    create(spec)
    with pytest.raises(kube.Refused, match="restricted"):
        create(spec | {"securityContext": {}})
    (container,) = spec["containers"]
    assert container["securityContext"]["readOnlyRootFilesystem"] is True
    assert set(container["resources"]["requests"]) == {"cpu", "memory"}


def test_the_operator_leads_and_answers_its_probes_with_the_deployments_arguments(ns, operator):
    (container,) = pod_template()["spec"]["containers"]
    kube.delete("Lease", NAMESPACE, LEASE)
    operator.restart(*container["args"])
    ns.from_fake({"db": '{"pin": "1"}'})
    ns.assert_syncs({"pin": "1"})
    assert kube.get("Lease", NAMESPACE, LEASE)["spec"]["holderIdentity"]
    for probe in ("livenessProbe", "readinessProbe"):
        assert operator.answers(container[probe]["httpGet"]["path"])


def may(user, namespace, verb, resource, group=GROUP):
    attributes = {"namespace": namespace, "verb": verb, "group": group, "resource": resource}
    review = {"spec": {"user": user, "resourceAttributes": attributes}}
    url = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
    return kube.request("POST", url, json=review).json()["status"]["allowed"]


@pytest.mark.parametrize("role", ["view", "edit", "admin"])
def test_the_built_in_roles_read_our_kinds_and_write_the_namespaced_ones(ns, role):
    kinds = {kind: crd(kind) for kind in KINDS if kind != "generatorstates"}

    def allowed(verb):
        return [kind for kind, spec in kinds.items() if may(ns.name, ns.name, verb, kind, spec["group"])]

    ns.apply(f"""
        kind: ClusterRoleBinding
        metadata: {{name: $NS}}
        roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {role}}}
        subjects: [{{kind: User, name: $NS}}]""")
    writes = [kind for kind, spec in kinds.items() if spec["scope"] == "Namespaced" and role != "view"]
    until(lambda: (allowed("list"), allowed("create")) == (list(kinds), writes), "exactly these rights")


def test_no_role_has_a_wildcard():
    roles = [
        found
        for file in (PROJECT / "deploy").rglob("*.yaml")
        for found in yaml.safe_load_all(file.read_text())
        if found["kind"] in ("Role", "ClusterRole")
    ]
    assert roles
    assert [role["metadata"]["name"] for role in roles if "*" in str(role["rules"])] == []


@pytest.mark.parametrize(
    ("verb", "resource", "group"),
    [
        ("create", "pods", ""),
        ("delete", "namespaces", ""),
        ("update", "configmaps", ""),
        ("deletecollection", "secrets", ""),
        ("delete", "secretstores", GROUP),
        ("create", "clusterexternalsecrets", GROUP),
        ("patch", "vaultdynamicsecrets", GENERATORS),
        ("create", "generatorstates", GENERATORS),
        ("create", "clustersecretstores", GROUP),
        ("create", "rolebindings", "rbac.authorization.k8s.io"),
        ("create", "leases", "coordination.k8s.io"),
    ],
)
def test_the_operator_lacks_rights_that_it_does_not_need(verb, resource, group):
    user = f"system:serviceaccount:{NAMESPACE}:{ACCOUNT}"
    assert may(user, "default", "get", "secrets", "")
    assert not may(user, "default", verb, resource, group)


def undescribed(schema, path):
    for name, field in schema.get("properties", {}).items():
        if "description" not in field and path + name != "metadata":
            yield path + name
        yield from undescribed(field.get("items", field), f"{path}{name}.")


@pytest.mark.parametrize("kind", KINDS)
def test_every_field_has_a_description(kind):
    for version in crd(kind)["versions"]:
        assert list(undescribed(version["schema"]["openAPIV3Schema"], "")) == []


@pytest.mark.parametrize(
    ("field", "word"),
    [("es.spec.target.deletionPolicy", "Retain"), ("css.spec.provider.vault.auth.appRole.roleId", "role ID")],
)
def test_kubectl_explains_a_field(field, word):
    assert (
        word
        in until(lambda: kube.kubectl("explain", field), "the published schema").partition("DESCRIPTION")[2]
    )


def test_kubectl_get_shows_why_an_object_is_not_ready(ns):
    ns.from_fake({}, data=[entry("v", "billing/ledger")])
    ns.put_store(ns.vault_provider(auth=token_auth("misspelt")), "locked")
    ns.wait_failed()
    ns.wait_failed("locked", "SecretStore")
    assert re.search(
        r"^app +store .* False +SecretSyncedError .*billing/ledger", table(ns, "es"), re.MULTILINE
    )
    assert re.search(r"^locked +False +InvalidProviderConfig .*misspelt", table(ns, "ss"), re.MULTILINE)


def table(ns, kind):
    return kube.kubectl("get", kind, "--namespace", ns.name)


def test_the_largest_crd_fits_the_annotation_of_a_client_side_apply():
    largest = max((PROJECT / "crds").glob("*.yaml"), key=lambda file: file.stat().st_size)
    said = kube.kubectl("apply", "--dry-run=server", "-o", "yaml", "-f", largest)
    assert "kubectl.kubernetes.io/last-applied-configuration" in said
