apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: capiflags-manager
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "capiflags.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "capiflags.selector" . | nindent 6 }}
