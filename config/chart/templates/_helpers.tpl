{{- define "capiflags.selector" -}}
app.kubernetes.io/name: capiflags
{{- end }}

{{- define "capiflags.labels" -}}
{{ include "capiflags.selector" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | trunc 63 | trimAll "-._" }}
{{- end }}

{{- define "capiflags.image" -}}
{{ .repository }}{{ with .tag }}:{{ . }}{{ end }}{{ with .digest }}@{{ . }}{{ end }}
{{- end }}

{{/* The authority of an existing Secret, in base64. */}}
{{- define "capiflags.caBundle" -}}
{{- $name := .Values.certificate.existingSecret }}
{{- $bundle := .Values.certificate.caBundle | b64enc }}
{{- if not $bundle }}
{{- $bundle = dig "data" "ca.crt" "" (lookup "v1" "Secret" .Release.Namespace $name) }}
{{- end }}
{{- required (printf "cannot read ca.crt from the Secret %s/%s; give the certificate that signed it with --set-file certificate.caBundle=ca.crt" .Release.Namespace $name) $bundle }}
{{- end }}

{{/* Not empty if cert-manager issues the certificate. */}}
{{- define "capiflags.usesCertManager" -}}
{{- with .Values.certificate }}
{{- if and .selfSigned (or .existingSecret .issuerRef) }}
{{- fail "certificate.selfSigned excludes certificate.existingSecret and certificate.issuerRef; set one of them" }}
{{- end }}
{{- if not (or .selfSigned .existingSecret) }}true{{ end }}
{{- end }}
{{- end }}

{{- define "capiflags.certificateSecret" -}}
{{- with .Values.certificate }}
{{- if .selfSigned }}capiflags-self-signed-cert{{ else }}{{ .existingSecret | default "capiflags-webhook-cert" }}{{ end }}
{{- end }}
{{- end }}
