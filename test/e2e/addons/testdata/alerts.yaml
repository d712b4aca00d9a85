rule_files: [../../../../config/chart/alerts.yaml]
tests:
- name: One replica is enough, and the alert waits five minutes after the last
  interval: 1m
  input_series:
  - {series: 'capiflags_unchecked_requests_total{pod="a"}', values: 0 stale}
  - {series: 'capiflags_unchecked_requests_total{pod="b"}', values: 0x9 stale}
  alert_rule_test:
  - {eval_time: 14m, alertname: CapiflagsManagerAbsent}
  - eval_time: 15m
    alertname: CapiflagsManagerAbsent
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations:
        summary: No replica of capiflags-manager can be scraped.
        description: Tunings cannot be edited, and by default installers cannot change a tuned provider.

- name: A tuning alerts once, whatever the replicas and reasons, and a short wait not at all
  interval: 1m
  input_series:
  - {series: 'capiflags_tuning_unapplied{pod="a",provider_namespace="capi-system",tuning="core",reason="WritePending"}', values: 1x4 stale}
  - {series: 'capiflags_tuning_unapplied{pod="a",provider_namespace="capi-system",tuning="core",reason="WriteFailed"}', values: _x5 1x20}
  - {series: 'capiflags_tuning_unapplied{pod="b",provider_namespace="capi-system",tuning="core",reason="WriteFailed"}', values: _x5 1x20}
  - {series: 'capiflags_tuning_unapplied{pod="a",provider_namespace="capv-system",tuning="vsphere",reason="NoDeployment"}', values: 1x2 stale}
  alert_rule_test:
  - {eval_time: 14m, alertname: CapiflagsTuningNotApplied}
  - eval_time: 15m
    alertname: CapiflagsTuningNotApplied
    exp_alerts:
    - exp_labels: {severity: warning, provider_namespace: capi-system, tuning: core}
      exp_annotations:
        summary: The tuning capi-system/core has not reached its Deployment.
        description: Its conditions say why, and so does capiflags status.

- name: A DefaultTuning alerts when it is stuck, and not while it rolls out
  interval: 1m
  input_series:
  - {series: 'capiflags_defaults_not_ready{pod="a",tuning="all",reason="WebhookUnreachable"}', values: 1x20}
  - {series: 'capiflags_defaults_not_ready{pod="a",tuning="slow",reason="RollingOut"}', values: 1x20}
  alert_rule_test:
  - {eval_time: 14m, alertname: CapiflagsDefaultsNotApplied}
  - eval_time: 15m
    alertname: CapiflagsDefaultsNotApplied
    exp_alerts:
    - exp_labels: {severity: warning, tuning: all}
      exp_annotations:
        summary: The DefaultTuning all has not reached its providers.
        description: Its conditions say why.

- name: A failed rollout alerts across a change of leader, until it is mended
  interval: 1m
  input_series:
  - {series: 'capiflags_rollout_failed{pod="a",provider_namespace="capi-system",deployment="capi-controller-manager"}', values: 1x2 stale}
  - {series: 'capiflags_rollout_failed{pod="b",provider_namespace="capi-system",deployment="capi-controller-manager"}', values: _x3 1x4 stale}
  alert_rule_test:
  - {eval_time: 4m, alertname: CapiflagsRolloutFailed}
  - eval_time: 5m
    alertname: CapiflagsRolloutFailed
    exp_alerts:
    - exp_labels: {severity: critical, provider_namespace: capi-system, deployment: capi-controller-manager}
      exp_annotations:
        summary: The new pods of capi-system/capi-controller-manager fail.
        description: Nothing is rolled back. The tuning's status names the pod and the cause.
  - {eval_time: 9m, alertname: CapiflagsRolloutFailed}
