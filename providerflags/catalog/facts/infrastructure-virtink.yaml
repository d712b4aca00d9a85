source:
  repository: smartxworks/cluster-api-provider-virtink
  main: [.]
  versions: v0.4.0..

shipped:
- {flags: {health-probe-bind-address: ":8081", metrics-bind-address: "127.0.0.1:8080", zap-time-encoding: iso8601}}
