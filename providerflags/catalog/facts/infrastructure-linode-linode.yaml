source:
  repository: linode/cluster-api-provider-linode
  main: [cmd]
  versions: v0.7.0..
  help: [v0.10.10]

flags:
- {name: linodeobjectstoragebucket-concurrency, kinds: [LinodeObjectStorageKey]}

shipped:
- {versions: ..v0.7.1, flags: {health-probe-bind-address: ":8081", metrics-bind-address: "127.0.0.1:8080"}}
- {versions: v0.7.1.., flags: {metrics-bind-address: ":8443"}}
