- id: capiflags
  name: capiflags check
  description: Reject Cluster API provider settings that the provider's release does not accept, in the changed files.
  entry: hack/hook.sh check --skip-unrelated
  language: script
  types_or: [yaml, json]
  # A chart's templates are not YAML until Helm has rendered them.
  exclude: (^|/)templates/
  # One run must see a tuning beside its flag set.
  require_serial: true
- id: capiflags-repository
  name: capiflags check .
  description: Reject such settings in the whole repository, with its overlays and charts built.
  entry: hack/hook.sh check .
  language: script
  pass_filenames: false
  # A commit that only deletes a file can change what is deployed too.
  always_run: true
