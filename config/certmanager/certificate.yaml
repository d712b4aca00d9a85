apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: capiflags-selfsigned
  namespace: capiflags-system
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: capiflags-webhook
  namespace: capiflags-system
spec:
  secretName: capiflags-webhook-cert
  dnsNames:
  - capiflags-webhook.capiflags-system.svc
  - capiflags-webhook.capiflags-system.svc.cluster.local
  issuerRef:
    kind: Issuer
    name: capiflags-selfsigned
