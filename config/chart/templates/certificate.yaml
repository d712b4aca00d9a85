{{- if include "capiflags.usesCertManager" . }}
{{- if not .Values.certificate.issuerRef }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: capiflags-selfsigned
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "capiflags.labels" . | nindent 4 }}
spec:
  selfSigned: {}
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: capiflags-webhook
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "capiflags.labels" . | nindent 4 }}
spec:
  secretName: capiflags-webhook-cert
  dnsNames:
  - capiflags-webhook.{{ .Release.Namespace }}.svc
  - capiflags-webhook.{{ .Release.Namespace }}.svc.cluster.local
  issuerRef: {{- .Values.certificate.issuerRef | default (dict "kind" "Issuer" "name" "capiflags-selfsigned") | toYaml | nindent 4 }}
{{- end }}
