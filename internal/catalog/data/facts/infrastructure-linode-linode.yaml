source:
  repository: linode/cluster-api-provider-linode
  main: [cmd]
  versions: v0.1.0..
  help: [v0.10.10]

flags:
- {name: linodeobjectstoragebucket-concurrency, kinds: [LinodeObjectStorageKey]}
