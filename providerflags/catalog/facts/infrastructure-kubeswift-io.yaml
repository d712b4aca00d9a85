source:
  repository: kubeswift-io/cluster-api-provider-kubeswift
  main: [cmd]
  versions: v0.1.0..

shipped:
- {flags: {health-probe-bind-address: ":8081", metrics-bind-address: ":8443", webhook-cert-path: /tmp/k8s-webhook-server/serving-certs}}
