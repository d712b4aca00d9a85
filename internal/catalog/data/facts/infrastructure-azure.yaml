source:
  repository: kubernetes-sigs/cluster-api-provider-azure
  main: [.]
  versions: v1.4.4..
  help: [v1.26.0]

flags:
- {name: azurecluster-concurrency, versions: ..v1.13.0, kinds: [AzureIdentity, AzureManagedCluster, AzureManagedControlPlane]}
- {name: azurecluster-concurrency, versions: v1.13.0..v1.17.0, kinds: [AzureManagedCluster, AzureManagedControlPlane]}
- name: azurecluster-concurrency
  versions: v1.17.0..
  kinds: [AzureManagedCluster, AzureManagedControlPlane, AzureASOManagedCluster, AzureASOManagedControlPlane]
- {name: azuremachine-concurrency, kinds: [AzureMachineTemplate]}
- {name: azuremachinepool-concurrency, versions: ..v1.17.0, kinds: [AzureManagedMachinePool]}
- {name: azuremachinepool-concurrency, versions: v1.17.0.., kinds: [AzureManagedMachinePool, AzureASOManagedMachinePool]}
- {name: bootstrap-config-gvk, versions: v1.19.0.., ineffective: it only causes a log line}
- {name: disable-controllers-or-webhooks, values: [DisableASOSecretController, DisableAzureJSONMachineController]}
- {name: profiler-address, versions: ..v1.11.0, bestEffort: true}

rules:
- {versions: v1.23.0.., whenGate: ReconcilerRateLimiting, andGate: ASOAPI, gate: PriorityQueue}

# docs/book/src/topics/aso.md at v1.26.0: the Azure Service Operator that it ships may not skip a minor version.
upgrade: {maxMinors: 1}
