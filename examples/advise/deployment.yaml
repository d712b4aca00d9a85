apiVersion: apps/v1
kind: Deployment
metadata:
  name: capi-controller-manager
  namespace: capi-system
  labels: {cluster.x-k8s.io/provider: cluster-api}
spec:
  template:
    spec:
      containers:
      - name: manager
        image: registry.k8s.io/cluster-api/cluster-api-controller:v1.14.0
        args: [--leader-elect, --cluster-concurrency=2]
