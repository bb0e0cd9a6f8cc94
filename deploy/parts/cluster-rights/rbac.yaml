# What the operator needs for the cluster-scoped kinds. SECURITY.md says what each right is for.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: keyferry-cluster-wide
rules:
  - apiGroups: [external-secrets.io]
    resources: [clustersecretstores, clusterexternalsecrets, clusterpushsecrets]
    verbs: [get, list, watch]
  # To add and release finalizers.
  - apiGroups: [external-secrets.io]
    resources: [clustersecretstores, clusterexternalsecrets]
    verbs: [patch]
  - apiGroups: [external-secrets.io]
    resources: [clustersecretstores/status, clusterexternalsecrets/status, clusterpushsecrets/status]
    verbs: [patch]
  # The children of the cluster-wide kinds, and their ownerReferences.
  - apiGroups: [external-secrets.io]
    resources: [externalsecrets, pushsecrets]
    verbs: [create, update, delete]
  - apiGroups: [external-secrets.io]
    resources: [clusterexternalsecrets/finalizers, clusterpushsecrets/finalizers]
    verbs: [update]
  - apiGroups: [generators.external-secrets.io]
    resources: [clustergenerators]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    # patch releases the finalizers that ESO left.
    verbs: [get, list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: keyferry-cluster-wide
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: keyferry-cluster-wide
subjects:
  - kind: ServiceAccount
    name: keyferry
    namespace: keyferry
