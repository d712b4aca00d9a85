apiVersion: operator.cluster.x-k8s.io/v1alpha2
kind: InfrastructureProvider
metadata:
  name: vsphere
  namespace: capv-system
  annotations:
    capiflags.io/expanded: '{"release":"v1.16.1","workers":"20","flags":["providerserviceaccount-concurrency","servicediscovery-concurrency","virtualmachinegroup-concurrency","vspherecluster-concurrency","vsphereclusteridentity-concurrency","vspheredeploymentzone-concurrency","vspheremachine-concurrency","vspheremachinetemplate-concurrency","vspherevm-concurrency"]}'
spec:
  version: v1.16.1
  manager:
    syncPeriod: 5m
  deployment:
    containers:
    - name: manager
      args:
        --providerserviceaccount-concurrency: "20"
        --servicediscovery-concurrency: "20"
        --virtualmachinegroup-concurrency: "20"
        --vspherecluster-concurrency: "20"
        --vsphereclusteridentity-concurrency: "20"
        --vspheredeploymentzone-concurrency: "20"
        --vspheremachine-concurrency: "20"
        --vspheremachinetemplate-concurrency: "20"
        --vspherevm-concurrency: "20"
---
apiVersion: operator.cluster.x-k8s.io/v1alpha2
kind: CoreProvider
metadata:
  name: cluster-api
  namespace: capi-system
  annotations:
    capiflags.io/expanded: '{"release":"v1.12.10","workers":"20","flags":["cluster-concurrency","clusterclass-concurrency","clusterresourceset-concurrency","clustertopology-concurrency","extensionconfig-concurrency","machine-concurrency","machinedeployment-concurrency","machinehealthcheck-concurrency","machinepool-concurrency","machineset-concurrency"]}'
spec:
  version: v1.12.10
  manager:
    syncPeriod: 5m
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
