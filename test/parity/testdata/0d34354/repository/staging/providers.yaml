apiVersion: capiflags.io/v1alpha1
kind: DefaultTuning
metadata:
  name: all
spec:
  kubeAPI:
    qps: 150
    burst: 300
  featureGates:
    MachinePool: false
    NodeAntiAffinity: true
---
apiVersion: operator.cluster.x-k8s.io/v1alpha2
kind: CoreProvider
metadata:
  name: cluster-api
  namespace: capi-system
  annotations:
    capiflags.io/expanded-defaults: '{"--kube-api-burst":"300","--kube-api-qps":"150","MachinePool":"false"}'
    capiflags.io/expanded: '{"release":"v1.12.10","workers":"20","flags":["cluster-concurrency","clusterclass-concurrency","clusterresourceset-concurrency","clustertopology-concurrency","extensionconfig-concurrency","machine-concurrency","machinedeployment-concurrency","machinehealthcheck-concurrency","machinepool-concurrency","machineset-concurrency"]}'
spec:
  version: v1.12.10
  manager:
    featureGates:
      MachinePool: false
  patches:
  - target:
      kind: Deployment
      name: capi-controller-manager
    patch: |
      # Written by capiflags expand --ordered.
      - op: add
        path: "/spec/template/spec/containers/0/args/-"
        value: --cluster-concurrency=20
      - op: add
        path: "/spec/template/spec/containers/0/args/-"
        value: --clusterclass-concurrency=20
      - op: add
        path: "/spec/template/spec/containers/0/args/-"
        value: --clusterresourceset-concurrency=20
      - op: add
        path: "/spec/template/spec/containers/0/args/-"
        value: --clustertopology-concurrency=20
      - op: add
        path: "/spec/template/spec/containers/0/args/-"
        value: --extensionconfig-concurrency=20
      - op: add
        path: "/spec/template/spec/containers/0/args/-"
        value: --kube-api-burst=300
      - op: add
        path: "/spec/template/spec/containers/0/args/-"
        value: --kube-api-qps=150
      - op: add
        path: "/spec/template/spec/containers/0/args/-"
        value: --machine-concurrency=20
      - op: add
        path: "/spec/template/spec/containers/0/args/-"
        value: --machinedeployment-concurrency=20
      - op: add
        path: "/spec/template/spec/containers/0/args/-"
        value: --machinehealthcheck-concurrency=20
      - op: add
        path: "/spec/template/spec/containers/0/args/-"
        value: --machinepool-concurrency=20
      - op: add
        path: "/spec/template/spec/containers/0/args/-"
        value: --machineset-concurrency=20
---
apiVersion: operator.cluster.x-k8s.io/v1alpha2
kind: InfrastructureProvider
metadata:
  name: vsphere
  namespace: capv-system
  annotations:
    capiflags.io/expanded-defaults: '{"--kube-api-burst":"300","--kube-api-qps":"150","NodeAntiAffinity":"true"}'
    capiflags.io/expanded: '{"release":"v1.16.1","workers":"20","flags":["providerserviceaccount-concurrency","servicediscovery-concurrency","virtualmachinegroup-concurrency","vspherecluster-concurrency","vsphereclusteridentity-concurrency","vspheredeploymentzone-concurrency","vspheremachine-concurrency","vspheremachinetemplate-concurrency","vspherevm-concurrency"]}'
spec:
  version: v1.16.1
  manager:
    syncPeriod: 5m
    featureGates:
      NodeAntiAffinity: true
  patches:
  - target:
      kind: Deployment
      name: capv-controller-manager
    patch: |
      # Written by capiflags expand --ordered.
      - op: add
        path: "/spec/template/spec/containers/0/args/-"
        value: --kube-api-burst=300
      - op: add
        path: "/spec/template/spec/containers/0/args/-"
        value: --kube-api-qps=150
      - op: add
        path: "/spec/template/spec/containers/0/args/-"
        value: --providerserviceaccount-concurrency=20
      - op: add
        path: "/spec/template/spec/containers/0/args/-"
        value: --servicediscovery-concurrency=20
      - op: add
        path: "/spec/template/spec/containers/0/args/-"
        value: --virtualmachinegroup-concurrency=20
      - op: add
        path: "/spec/template/spec/containers/0/args/-"
        value: --vspherecluster-concurrency=20
      - op: add
        path: "/spec/template/spec/containers/0/args/-"
        value: --vsphereclusteridentity-concurrency=20
      - op: add
        path: "/spec/template/spec/containers/0/args/-"
        value: --vspheredeploymentzone-concurrency=20
      - op: add
        path: "/spec/template/spec/containers/0/args/-"
        value: --vspheremachine-concurrency=20
      - op: add
        path: "/spec/template/spec/containers/0/args/-"
        value: --vspheremachinetemplate-concurrency=20
      - op: add
        path: "/spec/template/spec/containers/0/args/-"
        value: --vspherevm-concurrency=20
