- id: capiflags
  name: capiflags check
  description: Reject Cluster API provider settings that the provider's release does not accept.
  entry: capiflags check
  language: golang
  types_or: [yaml, json]
  # A chart's templates are not YAML until Helm has rendered them.
  exclude: (^|/)templates/
  # One run must see a tuning beside its flag set.
  require_serial: true
