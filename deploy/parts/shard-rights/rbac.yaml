# What --shards needs. Each shard has a Lease, and each push makes and deletes one, so no list of names would do.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: keyferry-shards
  namespace: keyferry
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: keyferry-shards
  namespace: keyferry
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: keyferry-shards
subjects:
  - kind: ServiceAccount
    name: keyferry
    namespace: keyferry
