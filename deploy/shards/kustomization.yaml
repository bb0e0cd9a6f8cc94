# Apply it in place of deploy/. Three replicas divide the namespaces, and a fourth stands by; see docs/scaling.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../two-replicas
  - ../parts/shard-rights
patches:
  - target:
      kind: Deployment
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --shards=3}
      # One more than --shards. With fewer than --shards, some namespaces are not served.
      - {op: replace, path: /spec/replicas, value: 4}
      # A new --shards starts work only when the last old pod has gone, so replace them all together.
      - {op: add, path: /spec/strategy, value: {rollingUpdate: {maxSurge: 100%, maxUnavailable: 0}}}
labels:
  - pairs:
      app.kubernetes.io/name: keyferry
# No image is published. Build one, and name it here or in an overlay; see docs/install.md.
images:
  - name: keyferry
    newName: keyferry
    newTag: dev
