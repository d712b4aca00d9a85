source:
  repository: spectrocloud/cluster-api-provider-maas
  main: [.]
  # The v1 tags are older than v0.6.0 and belong to no release line.
  versions: v0.6.0..v1.0.0
