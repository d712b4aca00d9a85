apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: capiflags-manager
  namespace: capiflags-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: capiflags
