source:
  repository: scaleway/cluster-api-provider-scaleway
  main: [cmd]
  versions: v0.1.0..

flags:
- {name: version, values: ["false"]} # On, it prints the version and exits.
