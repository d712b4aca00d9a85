source:
  repository: kubernetes-sigs/cluster-api-provider-nested
  main: [controlplane/nested]
  versions: v0.1.0..

flags:
- {name: template-path, protected: commands}

shipped:
- {flags: {metrics-bind-address: "127.0.0.1:8080"}}
