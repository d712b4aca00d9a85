{{- $flags := dict
  "syncPeriod" "sync-period"
  "maxConcurrentReconciles" "max-concurrent-reconciles"
  "writeInterval" "write-interval"
  "stallAfter" "stall-after"
  "statusUpdateFrequency" "status-update-frequency"
  "kubeAPIQPS" "kube-api-qps"
  "kubeAPIBurst" "kube-api-burst"
  "retryBaseDelay" "retry-base-delay"
  "retryMaxDelay" "retry-max-delay"
-}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: capiflags-manager
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "capiflags.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "capiflags.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "capiflags.selector" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: capiflags-manager
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: manager
        image: {{ include "capiflags.image" .Values.image | quote }}
        imagePullPolicy: {{ .Values.image.pullPolicy }}
        args:
        - --leader-elect
        {{- if .Values.certificate.selfSigned }}
        - --webhook-cert-secret={{ include "capiflags.certificateSecret" . }}
        {{- end }}
        {{- range $key, $value := .Values.controller }}
        {{- /* Helm prints a large number from a file as 1e+06, and JSON does not. */}}
        - --{{ get $flags $key }}={{ toJson $value | trimAll "\"" }}
        {{- end }}
        {{- if eq .Values.validation "warn" }}
        - --validation=warn
        {{- end }}
        {{- if .Values.allowProtectedFlags }}
        - --allow-protected-flags
        {{- end }}
        {{- if eq (toString .Values.learn) "false" }}
        - --learn=false
        {{- end }}
        {{- with .Values.verbosity }}
        - --v={{ int . }}
        {{- end }}
        {{- range .Values.extraArgs }}
        - {{ quote . }}
        {{- end }}
        env:
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.namespace
        ports:
        - {name: webhook, containerPort: 9443}
        - {name: healthz, containerPort: 9440}
        - {name: metrics, containerPort: 8443}
        readinessProbe:
          httpGet: {path: /readyz, port: healthz}
          periodSeconds: 5
        livenessProbe:
          httpGet: {path: /healthz, port: healthz}
        lifecycle:
          # Keep answering until the Service has stopped sending requests.
          preStop:
            sleep: {seconds: 5}
        resources: {{- toYaml .Values.resources | nindent 10 }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - name: cert
          mountPath: /tmp/k8s-webhook-server/serving-certs
          readOnly: true
      volumes:
      - name: cert
        secret:
          secretName: {{ include "capiflags.certificateSecret" . | quote }}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: {{- include "capiflags.selector" . | nindent 12 }}
      {{- range $key, $value := pick .Values "affinity" "imagePullSecrets" "nodeSelector" "priorityClassName" "tolerations" }}
      {{- with $value }}
      {{ $key }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
