# A fork of vSphere v1.16.1 with one more reconciler.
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
  - {name: snapshot-workers, type: int, default: "2", role: Reconciler, kinds: [VSphereSnapshot]}
