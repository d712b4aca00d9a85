source:
  repository: kubernetes-sigs/cluster-api-provider-aws
  main: [.]
  versions: v1.5.1..
  help: [v2.11.1]

flags:
- {name: disable-controllers, values: [unmanaged], anyCase: true}
- name: awscluster-concurrency
  versions: ..v2.3.0
  kinds: [AWSClusterControllerIdentity, AWSManagedControlPlane, EKSConfig, AWSManagedCluster,
    AWSFargateProfile]
- name: awscluster-concurrency
  versions: v2.3.0..v2.4.0
  kinds: [AWSClusterControllerIdentity, AWSManagedControlPlane, EKSConfig, AWSManagedCluster,
    AWSFargateProfile, ROSAControlPlane, ROSACluster]
- name: awscluster-concurrency
  versions: v2.4.0..v2.9.2
  kinds: [AWSClusterControllerIdentity, AWSManagedControlPlane, EKSConfig, AWSManagedCluster,
    AWSFargateProfile, ROSAControlPlane, ROSACluster, ROSAMachinePool]
- name: awscluster-concurrency
  versions: v2.9.2..v2.10.0
  kinds: [AWSClusterControllerIdentity, AWSManagedControlPlane, EKSConfig, AWSManagedCluster,
    AWSFargateProfile, ROSAControlPlane, ROSACluster, ROSAMachinePool, ROSANetwork, ROSARoleConfig]
- name: awscluster-concurrency
  versions: v2.10.0..v2.11.0
  kinds: [AWSClusterControllerIdentity, AWSManagedControlPlane, EKSConfig, AWSManagedCluster,
    AWSFargateProfile, ROSAControlPlane, ROSACluster, ROSAMachinePool, ROSANetwork, ROSARoleConfig,
    AWSMachineTemplate]
- name: awscluster-concurrency
  versions: v2.11.0..
  kinds: [AWSClusterControllerIdentity, AWSManagedControlPlane, EKSConfig, AWSManagedCluster,
    AWSFargateProfile, ROSAControlPlane, ROSACluster, ROSAMachinePool, ROSANetwork, ROSARoleConfig,
    AWSMachineTemplate, NodeadmConfig]
- {name: instance-state-concurrency, kinds: [AWSMachinePool, AWSManagedMachinePool]}
- {name: logging-format, values: [text, json]}
- {name: "log-*-split-stream", versions: v2.1.0.., values: ["false"]}
- {name: "log-*-info-buffer-size", versions: v2.1.0.., values: ["0"]}
- {name: "tls-*", versions: ..v2.10.1, fixedIn: v2.10.1, caution: "it reaches the diagnostics server only, not the webhook server"}
- {name: profiler-address, bestEffort: true}

gates:
- {name: EKSEnableIAM, variables: [CAPA_EKS_IAM]}
- {name: EKSAllowAddRoles, variables: [CAPA_EKS_ADD_ROLES]}

rules:
- {whenGate: EKS, flag: sync-period, max: 10m}
- {whenGate: EKSAllowAddRoles, andGate: EKS, gate: EKSEnableIAM}
