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
  deployment:
    containers:
    - name: manager
      args:
        --kube-api-burst: "300"
        --kube-api-qps: "150"
        --cluster-concurrency: "20"
        --clusterclass-concurrency: "20"
        --clusterresourceset-concurrency: "20"
        --clustertopology-concurrency: "20"
        --extensionconfig-concurrency: "20"
        --machine-concurrency: "20"
        --machinedeployment-concurrency: "20"
        --machinehealthcheck-concurrency: "20"
        --machinepool-concurrency: "20"
        --machineset-concurrency: "20"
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
  deployment:
    containers:
    - name: manager
      args:
        --kube-api-burst: "300"
        --kube-api-qps: "150"
        --providerserviceaccount-concurrency: "20"
        --servicediscovery-concurrency: "20"
        --virtualmachinegroup-concurrency: "20"
        --vspherecluster-concurrency: "20"
        --vsphereclusteridentity-concurrency: "20"
        --vspheredeploymentzone-concurrency: "20"
        --vspheremachine-concurrency: "20"
        --vspheremachinetemplate-concurrency: "20"
        --vspherevm-concurrency: "20"
