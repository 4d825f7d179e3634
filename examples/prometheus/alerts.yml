# Prometheus rules, for its `rule_files`. The metrics are described in docs/observing.md.
groups:
  - name: reddwarf
    rules:
      - alert: StoreDown
        expr: reddwarf_apiserver_store_up == 0
        for: 1m
      - alert: StoreSlow
        expr: histogram_quantile(0.99, rate(reddwarf_apiserver_store_commit_duration_seconds_bucket[5m])) > 0.5
        for: 10m
      - alert: StoreBeganNewEpoch
        expr: increase(reddwarf_apiserver_store_epochs_total[15m]) > 0
      - alert: RequestsFail
        expr: |
          sum(rate(reddwarf_apiserver_responses_total{code=~"5..|429"}[5m]))
            / sum(rate(reddwarf_apiserver_responses_total[5m])) > 0.05
        for: 5m
      - alert: WebhookFails
        expr: rate(reddwarf_apiserver_webhook_duration_seconds_count{result="failed"}[5m]) > 0
        for: 10m
      - alert: AuditEventsLost
        expr: increase(reddwarf_apiserver_audit_events_lost_total[15m]) > 0
      - alert: NoLeader
        expr: max by (lease) (reddwarf_leader) == 0
        for: 2m
      - alert: ControllerBehind
        expr: reddwarf_workqueue_depth > 100
        for: 15m
      - alert: CertificateEndsSoon
        expr: reddwarf_certificate_expiry_timestamp_seconds - time() < 30 * 86400
      - alert: ImagePullsFail
        expr: increase(reddwarf_agent_image_pull_duration_seconds_count{result="failed"}[15m]) > 3
