apiVersion: capiflags.io/v1alpha1
kind: ProviderTuning
metadata:
  name: vsphere
  namespace: capv-system
spec:
  provider: infrastructure-vsphere
  version: v1.16.1-acme.1
  concurrency:
    VSphereSnapshot: 8
