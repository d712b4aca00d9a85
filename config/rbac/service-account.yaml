apiVersion: v1
kind: ServiceAccount
metadata:
  name: capiflags-manager
  namespace: capiflags-system
