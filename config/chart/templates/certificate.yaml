{{- if include "capiflags.usesCertManager" . }}
{{- /* Every cluster has cluster-admin, so lookup finds it unless the chart is rendered offline, as by helm template or Argo CD. */}}
{{- if and (not (.Capabilities.APIVersions.Has "cert-manager.io/v1")) (lookup "rbac.authorization.k8s.io/v1" "ClusterRole" "" "cluster-admin") }}
{{- fail "the cluster has no cert-manager to issue the webhooks' certificate; install cert-manager, or set certificate.selfSigned=true or certificate.existingSecret" }}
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
  {{- with .Values.certificate.issuerRef }}
  {{- /* The subject and the key are left to this issuer's rules. */}}
  issuerRef: {{- toYaml . | nindent 4 }}
  {{- else }}
  commonName: capiflags-webhook
  privateKey:
    rotationPolicy: Always
  issuerRef:
    kind: Issuer
    name: capiflags-ca
  {{- end }}
{{- end }}
