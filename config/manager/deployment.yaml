apiVersion: apps/v1
kind: Deployment
metadata:
  name: capiflags-manager
  namespace: capiflags-system
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: capiflags
  template:
    metadata:
      labels:
        app.kubernetes.io/name: capiflags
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
        image: capiflags-manager
        imagePullPolicy: IfNotPresent
        args:
        - --leader-elect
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
        resources:
          requests: {cpu: 10m, memory: 64Mi}
          limits: {memory: 256Mi}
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
          secretName: capiflags-webhook-cert
      tolerations:
      - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: capiflags
