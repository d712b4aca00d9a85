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
  commonName: capiflags-webhook
  privateKey:
    rotationPolicy: Always
  issuerRef:
    kind: Issuer
    name: capiflags-ca
