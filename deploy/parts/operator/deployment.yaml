apiVersion: apps/v1
kind: Deployment
metadata:
  name: keyferry
  namespace: keyferry
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: keyferry
  template:
    metadata:
      labels:
        app.kubernetes.io/name: keyferry
    spec:
      serviceAccountName: keyferry
      terminationGracePeriodSeconds: 30
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      # The image names a numeric user. Giving none here lets OpenShift assign its own.
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: keyferry
          image: keyferry
          # Two pods overlap during an upgrade, even with one replica.
          args: [--enable-leader-election]
          ports:
            - name: metrics
              containerPort: 8080
            - name: health
              containerPort: 8082
          livenessProbe:
            httpGet:
              path: /healthz
              port: health
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: health
            periodSeconds: 5
            timeoutSeconds: 5
          # docs/install.md says how many objects these are for.
          resources:
            requests:
              cpu: 10m
              memory: 32Mi
            limits:
              memory: 256Mi
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
