source:
  repository: vultr/cluster-api-provider-vultr
  main: [cmd]
  versions: v0.1.0..

flags:
- {name: enable-http2, ineffective: it is never read}
