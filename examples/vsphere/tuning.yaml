apiVersion: capiflags.io/v1alpha1
kind: ProviderTuning
metadata:
  name: vsphere
  namespace: capv-system
spec:
  provider: infrastructure-vsphere
  maxConcurrentReconciles: 20
  concurrency:
    VSphereVM: 50
  syncPeriod: 5m
