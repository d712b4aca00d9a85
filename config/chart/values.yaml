# docs/chart.md describes every value.

image:
  repository: capiflags-manager
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

replicas: 2

# enforce, or warn to turn rejections into warnings.
validation: enforce
allowProtectedFlags: false

# Learn unknown releases from their images, with a probe Pod. False also drops the rights for that.
learn: true

# What becomes of a write to a provider's Deployment while no replica answers.
# Ignore stores it untuned, and Fail makes the installer wait. docs/outages.md
# says what each costs.
deploymentFailurePolicy: Ignore

# The sync controller's own tuning. What is unset keeps the manager's default.
controller: {}
#  syncPeriod: 10m
#  maxConcurrentReconciles: 4
#  writeInterval: 10s
#  statusUpdateFrequency: 5s
#  kubeAPIQPS: 50
#  kubeAPIBurst: 100
#  retryBaseDelay: 250ms
#  retryMaxDelay: 30s

verbosity: 0
extraArgs: []

certificate:
  # The manager issues and renews its own, so the cluster needs no cert-manager.
  selfSigned: false
  # A kubernetes.io/tls Secret for capiflags-webhook.NAMESPACE.svc. When empty,
  # cert-manager issues one.
  existingSecret: ""
  # The PEM certificate that signed existingSecret. When empty, it is read from
  # the Secret's ca.crt at install.
  caBundle: ""
  # cert-manager's issuer. When empty, the chart adds a self-signed one.
  issuerRef: {}

crds:
  install: true
  # Removing the CRDs removes every ProviderTuning and ProviderFlagSet.
  keep: true

metrics:
  # RBAC subjects that may read /metrics.
  readers: []
  serviceMonitor:
    enabled: false
    interval: ""
    labels: {}
  # The alerts of alerts.yaml, for the Prometheus operator.
  prometheusRule:
    enabled: false
    labels: {}

resources:
  requests: {cpu: 10m, memory: 64Mi}
  limits: {memory: 256Mi}

podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
affinity: {}
tolerations:
- {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
