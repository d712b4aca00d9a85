apiVersion: v1
kind: Service
metadata:
  name: capiflags-metrics
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "capiflags.labels" . | nindent 4 }}
spec:
  selector: {{- include "capiflags.selector" . | nindent 4 }}
  ports:
  - name: metrics
    port: 8443
    targetPort: metrics
{{- $readers := .Values.metrics.readers | default list }}
{{- if and .Values.metrics.serviceMonitor.enabled (not .Values.metrics.serviceMonitor.tokenSecret) }}
{{- $readers = append $readers (dict "kind" "ServiceAccount" "name" "capiflags-metrics-reader" "namespace" .Release.Namespace) }}
---
# Prometheus scrapes as this account, which may only read /metrics.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: capiflags-metrics-reader
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "capiflags.labels" . | nindent 4 }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: capiflags-metrics-reader
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "capiflags.labels" . | nindent 4 }}
  annotations:
    kubernetes.io/service-account.name: capiflags-metrics-reader
{{- end }}
{{- with $readers }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capiflags-metrics-reader
  labels: {{- include "capiflags.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capiflags-metrics-reader
subjects: {{- toYaml . | nindent 0 }}
{{- end }}
{{- with .Values.metrics.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: capiflags
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- merge (dict) (.labels | default dict) (include "capiflags.labels" $ | fromYaml) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "capiflags.selector" $ | nindent 6 }}
  endpoints:
  - port: metrics
    scheme: https
    {{- with .interval }}
    interval: {{ quote . }}
    {{- end }}
    authorization:
      credentials:
        name: {{ .tokenSecret | default "capiflags-metrics-reader" | quote }}
        key: token
    tlsConfig:
      # The diagnostics endpoint signs its own certificate at each start.
      insecureSkipVerify: true
{{- end }}
{{- end }}
{{- with .Values.metrics.prometheusRule }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: capiflags
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- merge (dict) (.labels | default dict) (include "capiflags.labels" $ | fromYaml) | toYaml | nindent 4 }}
spec: {{- $.Files.Get "alerts.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- end }}
