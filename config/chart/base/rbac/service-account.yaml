# Copied from config/rbac/service-account.yaml by `make generate`. DO NOT EDIT.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: capiflags-manager
  namespace: capiflags-system
