apiVersion: v1
kind: Namespace
metadata:
  name: capiflags-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
