source:
  repository: nutanix-cloud-native/cluster-api-runtime-extensions-nutanix
  main: [cmd]
  versions: v0.47.0..

flags:
- {name: namespacesync-concurrency, kinds: [Namespace]}
- {name: enforce-clusterautoscaler-limits-concurrency, kinds: [MachineDeployment]}
- {name: failure-domain-rollout-concurrency, kinds: [Cluster]}
- {name: defaults-namespace, protected: scope}
- {name: namespacesync-source-namespace, protected: scope}
- {name: "namespacesync-target-*", protected: scope}
- {name: namespacesync-target-namespace-label-key, replacedBy: [namespacesync-target-namespace-label-selector]}
- {name: helm-addons-configmap, protected: endpoints}
- {name: logging-format, values: [text]}
- {name: "log-*-split-stream", values: ["false"]}
- {name: "log-*-info-buffer-size", values: ["0"]}

shipped:
- flags:
    ccm.aws.aws-ccm-versions: "1.35=v1.35.0"
    ccm.aws.helm-addon.default-values-template-configmap-name: default-aws-ccm-helm-values-template
    cni.cilium.helm-addon.default-values-template-configmap-name: default-cilium-cni-helm-values-template
    cosi.controller.helm-addon.default-values-template-configmap-name: default-cosi-controller-helm-values-template
    csi.aws-ebs.helm-addon.default-values-template-configmap-name: default-aws-ebs-csi-helm-values-template
    csi.local-path.helm-addon.default-values-template-configmap-name: default-local-path-provisioner-csi-helm-values-template
    csi.nutanix.helm-addon.default-values-template-configmap-name: default-nutanix-csi-helm-values-template
    csi.snapshot-controller.helm-addon.default-values-template-configmap-name: default-snapshot-controller-helm-values-template
    defaults-namespace: "$(POD_NAMESPACE)"
    enforce-clusterautoscaler-limits-enabled: "true"
    failure-domain-rollout-concurrency: "10"
    failure-domain-rollout-enabled: "true"
    helm-addons-configmap: default-helm-addons-config
    konnector-agent.helm-addon.default-values-template-configmap-name: default-konnector-agent-helm-values-template
    namespacesync-enabled: "true"
    namespacesync-source-namespace: caren-system
    namespacesync-target-namespace-label-selector: caren.nutanix.com/namespace-sync
    nfd.helm-addon.default-values-template-configmap-name: default-nfd-helm-values-template
    webhook-cert-dir: /runtimehooks-certs/
- {versions: ..v0.50.0, flags: {admission-webhook-cert-dir: /admission-certs/}}
