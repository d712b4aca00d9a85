source:
  repository: vultr/cluster-api-provider-vultr
  main: [cmd]
  versions: v0.1.0..

flags:
- {name: enable-http2, ineffective: it is never read}

shipped:
- {flags: {health-probe-bind-address: ":8081", metrics-bind-address: "127.0.0.1:8080"}}
