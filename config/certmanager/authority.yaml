# The authority signs the webhooks' certificate, so renewing that certificate changes nothing that the API server trusts.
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
  name: capiflags-ca
  namespace: capiflags-system
spec:
  secretName: capiflags-ca
  isCA: true
  commonName: capiflags-ca
  duration: 87600h0m0s
  # With the same key and subject, a renewed authority trusts the certificates that it signed before.
  privateKey:
    rotationPolicy: Never
  issuerRef:
    kind: Issuer
    name: capiflags-selfsigned
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: capiflags-ca
  namespace: capiflags-system
spec:
  ca:
    secretName: capiflags-ca
