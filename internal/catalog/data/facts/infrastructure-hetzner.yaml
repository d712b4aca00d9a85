source:
  repository: syself/cluster-api-provider-hetzner
  main: [.]
  versions: v1.0.0..
  help: [v1.1.8]

flags:
- {name: log-level, caution: "the provider knows debug, info and error, and takes any other value as info", cautionUnless: [debug, error]}
- {name: ignored-namespaces, protected: scope}
