apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-manager
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
spec:
  selector:
    matchLabels:
      app: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
    spec:
      containers:
      - name: manager
        image: registry.example.com/cluster-api-vsphere-controller:{{ .Chart.AppVersion }}
        args:
        - --leader-elect
