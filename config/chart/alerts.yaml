# Prometheus' alerting rules. The chart installs them with metrics.prometheusRule.enabled.
groups:
- name: capiflags
  rules:
  - alert: CapiflagsManagerAbsent
    # Every replica exports this series from its start, so the job's name does not matter.
    expr: absent(capiflags_unchecked_requests_total)
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: No replica of capiflags-manager can be scraped.
      description: Tunings cannot be edited, and by default installers cannot change a tuned provider.
  - alert: CapiflagsTuningNotApplied
    # The reason is left out, so that a change of reason does not restart the wait.
    expr: max by (provider_namespace, tuning) (capiflags_tuning_unapplied) == 1
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: The tuning {{ $labels.provider_namespace }}/{{ $labels.tuning }} has not reached its Deployment.
      description: Its conditions say why, and so does capiflags status.
  - alert: CapiflagsDefaultsNotApplied
    # A rollout over many providers takes its time, and a failed one has the next alert.
    expr: max by (tuning) (capiflags_defaults_not_ready{reason!~"RollingOut|RolloutFailed"}) == 1
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: The DefaultTuning {{ $labels.tuning }} has not reached its providers.
      description: Its conditions say why.
  - alert: CapiflagsRolloutFailed
    expr: max by (provider_namespace, deployment) (capiflags_rollout_failed) == 1
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: The new pods of {{ $labels.provider_namespace }}/{{ $labels.deployment }} fail.
      description: Nothing is rolled back. The tuning's status names the pod and the cause.
