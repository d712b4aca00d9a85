# The manager fills this in. It is installed empty because RBAC cannot limit a create to one name.
apiVersion: v1
kind: Secret
metadata:
  name: capiflags-self-signed-cert
  namespace: capiflags-system
