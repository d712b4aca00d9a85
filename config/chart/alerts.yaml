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
      description: Writes to providers' Deployments are stored untuned or refused, as the failure policy says.
