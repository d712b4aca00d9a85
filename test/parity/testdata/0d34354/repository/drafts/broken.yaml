# The configuration file excludes this folder, so the unknown gate is not reported.
apiVersion: operator.cluster.x-k8s.io/v1alpha2
kind: InfrastructureProvider
metadata:
  name: vsphere
  namespace: capv-system
spec:
  version: v1.16.1
  manager:
    featureGates:
      Bogus: true
