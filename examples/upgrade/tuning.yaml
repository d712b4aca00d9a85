# Fine for v1.11.0, and not for v1.16.1.
apiVersion: capiflags.io/v1alpha1
kind: ProviderTuning
metadata:
  name: vsphere
  namespace: capv-system
spec:
  provider: infrastructure-vsphere
  version: v1.11.0
  maxConcurrentReconciles: 20
  flags:
    clustercachetracker-concurrency: 30
