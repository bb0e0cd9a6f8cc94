# What the operator needs in each namespace that it serves. SECURITY.md says what each right is for.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: keyferry
rules:
  - apiGroups: [external-secrets.io]
    resources: [externalsecrets, secretstores, pushsecrets]
    # patch adds and releases finalizers.
    verbs: [get, list, watch, patch]
  - apiGroups: [external-secrets.io]
    resources: [externalsecrets/status, secretstores/status, pushsecrets/status]
    verbs: [patch]
  # Some clusters demand this of whoever sets blockOwnerDeletion in an ownerReference.
  - apiGroups: [external-secrets.io]
    resources: [externalsecrets/finalizers]
    verbs: [update]
  - apiGroups: [generators.external-secrets.io]
    resources:
      - acraccesstokens
      - ecrauthorizationtokens
      - fakes
      - gcraccesstokens
      - githubaccesstokens
      - mfas
      - passwords
      - sshkeys
      - stssessiontokens
      - uuids
      - vaultdynamicsecrets
      - webhooks
    verbs: [get, list, watch]
  # To release the finalizers that ESO left.
  - apiGroups: [generators.external-secrets.io]
    resources: [generatorstates]
    verbs: [get, list, watch, patch]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [""]
    resources: [configmaps, serviceaccounts]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    verbs: [create]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: keyferry
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: keyferry
subjects:
  - kind: ServiceAccount
    name: keyferry
    namespace: keyferry
