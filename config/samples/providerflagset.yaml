# A fork of a known release that adds one reconciler.
apiVersion: capiflags.io/v1alpha1
kind: ProviderFlagSet
metadata:
  name: vsphere-fork
  namespace: capv-system
spec:
  provider: infrastructure-vsphere
  version: v1.16.1-acme.1
  basedOn: v1.16.1
  flags:
  - {name: vspheresnapshot-concurrency, type: int, default: "10", role: Reconciler}
