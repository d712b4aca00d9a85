# docs/manager.md describes every value.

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
# FailIfTuned makes an installer wait if its write could lose a tuning. Fail
# makes every write wait, and Ignore stores every write untuned. docs/outages.md
# says what each costs.
deploymentFailurePolicy: FailIfTuned

# The sync controller's own tuning. What is unset keeps the manager's default.
controller: {}
#  syncPeriod: 10m
#  maxConcurrentReconciles: 4
#  writeInterval: 10s
#  stallAfter: 3m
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
  # cert-manager's issuer. When empty, the chart adds an authority of its own.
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
    # A Secret whose key "token" belongs to one of the readers. When empty, the
    # chart adds a ServiceAccount that may only read /metrics, and its token.
    tokenSecret: ""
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
