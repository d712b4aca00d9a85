source:
  repository: scaleway/cluster-api-provider-scaleway
  main: [cmd]
  versions: v0.1.0..

flags:
- {name: version, values: ["false"]} # On, it prints the version and exits.

shipped:
- {flags: {health-probe-bind-address: ":8081", metrics-bind-address: ":8443"}}
- {versions: v0.2.0.., flags: {webhook-cert-path: /tmp/k8s-webhook-server/serving-certs}}
