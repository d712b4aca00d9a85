# A small stand-in for the vSphere provider's Deployment. It is for trying
# capiflags; to run the provider, use its own components.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: capv-controller-manager
  namespace: capv-system
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
spec:
  selector:
    matchLabels: {app: capv}
  template:
    metadata:
      labels: {app: capv}
    spec:
      containers:
      - name: manager
        image: registry.example.com/cluster-api-vsphere-controller:v1.16.1
        args:
        - --leader-elect
        - --v=4
        - --diagnostics-address=:8443
        - --insecure-diagnostics=false
        - --vm-operator-api-version=v1alpha5
