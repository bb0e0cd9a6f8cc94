# docs/operations.md has each alert's meaning and remedy. Every rule drops the labels of the pod, so that a
# failover does not start its clock again. A sample can be a scrape interval old, which is longer than some objects'
# periods, so deadlines are compared with its timestamp() rather than with time().
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: keyferry
spec:
  groups:
    - name: keyferry
      rules:
        - alert: KeyferryDown
          expr: absent(keyferry_leader == 1)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No keyferry replica is working, so nothing is refreshed or renewed.

        - alert: KeyferryShardUnheld
          expr: max by (shard) (keyferry_shard_held) == 0 and on () max(keyferry_shard_held) == 1
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No replica holds shard {{ $labels.shard }}, so nothing in its namespaces is refreshed or renewed.

        - alert: KeyferryStoreNotReady
          expr: |
            max by (namespace, name) (secretstore_status_condition{condition="Ready", status="False"}) == 1
            or max by (name) (clustersecretstore_status_condition{condition="Ready", status="False"}) == 1
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: Store {{ $labels.name }} is not ready.

        - alert: KeyferrySyncFailing
          expr: max by (namespace, name) (externalsecret_status_condition{condition="Ready", status="False"}) == 1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: ExternalSecret {{ $labels.namespace }}/{{ $labels.name }} is not ready.

        - alert: KeyferryPushFailing
          expr: max by (namespace, name) (pushsecret_status_condition{condition="Ready", status="False"}) == 1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: PushSecret {{ $labels.namespace }}/{{ $labels.name }} is not ready.

        - alert: KeyferrySpreadFailing
          expr: |
            max by (name) (clusterexternalsecret_status_condition{condition="Ready", status="False"}) == 1
            or max by (name) (clusterpushsecret_status_condition{condition="Ready", status="False"}) == 1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.name }} has not reached all of its namespaces."

        - alert: KeyferryStale
          expr: |
            max by (kind, namespace, name) (
              timestamp(keyferry_last_sync_timestamp_seconds) - keyferry_last_sync_timestamp_seconds
                > 2 * keyferry_refresh_interval_seconds + 60
              unless keyferry_paused
            )
          for: 14m # The other minute is above, for intervals that are as short as a sync.
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has missed two refreshes."

        - alert: KeyferryRotationOverdue
          expr: |
            max by (namespace, name) (
              timestamp(keyferry_next_rotation_timestamp_seconds) - keyferry_next_rotation_timestamp_seconds
            ) > 0
            unless on (namespace, name) (keyferry_paused{kind="ExternalSecret"} or keyferry_stage_age_seconds)
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: ExternalSecret {{ $labels.namespace }}/{{ $labels.name }} has missed a rotation.

        - alert: KeyferryStageWaiting
          expr: max by (namespace, name) (keyferry_stage_age_seconds) > 3600
          labels: {severity: warning}
          annotations:
            summary: A rotation of {{ $labels.namespace }}/{{ $labels.name }} has awaited confirmation for an hour.

        - alert: KeyferryCredentialAtRisk
          expr: |
            max by (namespace, name) (keyferry_expiry_timestamp_seconds - time()) < 86400
            and on (namespace, name) (
              externalsecret_status_condition{condition="Ready", status="False"} == 1
              or keyferry_paused{kind="ExternalSecret"}
            )
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: A credential of {{ $labels.namespace }}/{{ $labels.name }} expires within a day, and is not being replaced.

        - alert: KeyferryCredentialExpired
          expr: |
            max by (namespace, name) (timestamp(keyferry_expiry_timestamp_seconds) - keyferry_expiry_timestamp_seconds) > 0
          for: 1m
          labels: {severity: critical}
          annotations:
            summary: The Secret of {{ $labels.namespace }}/{{ $labels.name }} holds a credential that has expired.

        - alert: KeyferryLeftPaused
          # The range bridges a restart, during which no replica serves the series.
          expr: max by (kind, namespace, name) (max_over_time(keyferry_paused[5m]))
          for: 1d
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has been paused for a day."

        - alert: KeyferryBacklog
          expr: max(histogram_quantile(0.9, sum by (instance, le) (rate(keyferry_queue_wait_seconds_bucket[5m])))) > 30
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: A tenth of a keyferry replica's work waits over 30 s for a worker.

        - alert: KeyferryProviderSlow
          expr: |
            histogram_quantile(0.9, sum by (provider, le) (rate(keyferry_provider_call_duration_seconds_bucket[5m]))) > 5
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: A tenth of the calls to {{ $labels.provider }} take over 5 s.
