apiVersion: capiflags.io/v1alpha1
kind: ProviderTuning
metadata:
  name: vsphere
  namespace: capv-system
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: capiflags
        args: [krm]
spec:
  provider: infrastructure-vsphere
  maxConcurrentReconciles: 20
