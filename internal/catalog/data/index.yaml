# How each provider's manager is recognised, by clusterctl's label for it.
addon-eitco-cdk8s: {labels: [cdk8s], images: [cluster-api-cdk8s-controller], deployments: [caapc-controller-manager]}
addon-helm: {labels: [helm], images: [cluster-api-helm-controller], deployments: [caaph-controller-manager]}
addon-rancher-fleet: {labels: [fleet], images: [cluster-api-addon-provider-fleet], deployments: [caapf-controller-manager]}
bootstrap-canonical-kubernetes: {labels: [bootstrap-ck8s], images: [cluster-api-k8s/bootstrap-controller], deployments: [cabpck-bootstrap-controller-manager], sidecarFirst: true}
bootstrap-k0sproject-k0smotron: {labels: [k0sproject-k0smotron], unlabelled: true, images: [k0smotron], deployments: [k0smotron-controller-manager-bootstrap]}
bootstrap-k3s: {unlabelled: true, images: [cluster-api-k3s/bootstrap-controller], deployments: [capi-k3s-bootstrap-controller-manager], sidecarFirst: true}
bootstrap-kairos-io: {labels: [kairos], images: [cluster-api-provider-kairos], deployments: [kairos-capi-controller-manager]}
bootstrap-kubeadm: {images: [kubeadm-bootstrap-controller], deployments: [capi-kubeadm-bootstrap-controller-manager]}
bootstrap-kubekey-k3s: {labels: [bootstrap-k3s], images: [k3s-bootstrap-controller], deployments: [capkk-k3s-bootstrap-controller-manager]}
bootstrap-microk8s: {unlabelled: true, images: [capi-bootstrap-provider-microk8s], deployments: [capi-microk8s-bootstrap-controller-manager], sidecarFirst: true}
bootstrap-openshift-assisted: {labels: [bootstrap-openshift-agent], unlabelled: true, images: [cluster-api-bootstrap-provider-openshift-assisted], deployments: [capoa-bootstrap-controller-manager, capi-agent-bootstrapcontroller-manager]}
bootstrap-rke2: {images: [cluster-api-provider-rke2-bootstrap], deployments: [rke2-bootstrap-controller-manager]}
bootstrap-talos: {images: [cluster-api-talos-controller], deployments: [cabpt-controller-manager]}
capiflags-manager: {unlabelled: true, images: [capiflags-manager], deployments: [capiflags-manager]}
cluster-api: {images: [cluster-api-controller, mirrored-cluster-api-controller], deployments: [capi-controller-manager]}
control-plane-canonical-kubernetes: {labels: [control-plane-ck8s], images: [cluster-api-k8s/controlplane-controller], deployments: [cacpck-controller-manager]}
control-plane-hosted-control-plane: {images: [cluster-api-provider-hosted-control-plane], deployments: [capi-hosted-control-plane-controller-manager]}
control-plane-k0sproject-k0smotron: {labels: [k0sproject-k0smotron], unlabelled: true, images: [k0smotron], deployments: [k0smotron-controller-manager-control-plane]}
control-plane-k3s: {unlabelled: true, images: [cluster-api-k3s/controlplane-controller], deployments: [capi-k3s-control-plane-controller-manager], sidecarFirst: true}
control-plane-kairos-io: {labels: [kairos], images: [cluster-api-provider-kairos], deployments: [kairos-capi-controller-manager]}
control-plane-kamaji: {labels: [kamaji], images: [cluster-api-control-plane-provider-kamaji], deployments: [capi-kamaji-controller-manager], containers: [controller]}
control-plane-kubeadm: {images: [kubeadm-control-plane-controller], deployments: [capi-kubeadm-control-plane-controller-manager]}
control-plane-kubekey-k3s: {labels: [control-plane-k3s], images: [k3s-control-plane-controller], deployments: [capkk-k3s-control-plane-controller-manager]}
control-plane-microk8s: {unlabelled: true, images: [capi-control-plane-provider-microk8s], deployments: [capi-microk8s-control-plane-controller-manager], sidecarFirst: true}
control-plane-nested: {images: [nested-controlplane-controller], deployments: [capn-nested-control-plane-controller-manager], sidecarFirst: true}
control-plane-openshift-assisted: {labels: [control-plane-openshift-agent], unlabelled: true, images: [cluster-api-controlplane-provider-openshift-assisted], deployments: [capoa-controlplane-controller-manager, capi-agent-controlplanecontroller-manager]}
control-plane-rke2: {images: [cluster-api-provider-rke2-controlplane], deployments: [rke2-control-plane-controller-manager]}
control-plane-talos: {images: [cluster-api-control-plane-talos-controller], deployments: [cacppt-controller-manager]}
infrastructure-aws: {images: [cluster-api-aws-controller], deployments: [capa-controller-manager]}
infrastructure-azure: {images: [cluster-api-azure-controller], deployments: [capz-controller-manager], others: [azureserviceoperator-controller-manager]}
infrastructure-byoh: {images: [cluster-api-byoh-controller], deployments: [byoh-controller-manager], sidecarFirst: true}
infrastructure-cloudstack: {images: [capi-cloudstack-controller, cluster-api-provider-capc, ce-cluster-api-provider-cloudstack, cluster-api-provider-cloudstack/release/manager], deployments: [capc-controller-manager]}
infrastructure-coxedge: {unlabelled: true, images: [cluster-api-provider-cox-controller, cluster-api-cox-controller], deployments: [capc-controller-manager]}
infrastructure-digitalocean: {images: [cluster-api-do-controller], deployments: [capdo-controller-manager], sidecarFirst: true}
infrastructure-docker: {images: [capd-manager], deployments: [capd-controller-manager]}
infrastructure-gcp: {images: [cluster-api-gcp-controller], deployments: [capg-controller-manager]}
infrastructure-harvester-harvester: {labels: [infrastructure-harvester], images: [cluster-api-provider-harvester], deployments: [caphv-controller-manager]}
infrastructure-hetzner: {images: [caph, caph-staging], deployments: [caph-controller-manager]}
infrastructure-ibmcloud: {images: [cluster-api-ibmcloud-controller], deployments: [capi-ibmcloud-controller-manager]}
infrastructure-ionoscloud-ionoscloud: {labels: [infrastructure-ionoscloud], images: [cluster-api-provider-ionoscloud], deployments: [capic-controller-manager]}
infrastructure-ironcore-metal: {unlabelled: true, images: [cluster-api-ironcore-metal-controller], deployments: [capi-provider-ironcore-metal-controller-manager]}
infrastructure-k0sproject-k0smotron: {labels: [k0sproject-k0smotron], unlabelled: true, images: [k0smotron], deployments: [k0smotron-controller-manager-infrastructure]}
infrastructure-kairos-io-fleet: {labels: [infrastructure-kairos-fleet], images: [cluster-api-provider-kairos-fleet], deployments: [capi-kairos-fleet-controller-manager]}
infrastructure-kubekey: {labels: [infrastructure-kk], images: [capkk-controller-manager, capkk-controller, capkk-manager, capkk-controller-manager-image], deployments: [capkk-controller-manager, kubekey-controller-manager], containers: [controller-manager, manager], others: [kk-controller-manager]}
infrastructure-kubeswift-io: {labels: [infrastructure-kubeswift], images: [cluster-api-provider-kubeswift], deployments: [cluster-api-provider-kubeswift-controller-manager]}
infrastructure-kubevirt: {labels: [kubevirt], images: [capk-manager], deployments: [capk-controller-manager]}
infrastructure-linode-linode: {unlabelled: true, images: [cluster-api-provider-linode], deployments: [capl-controller-manager]}
infrastructure-maas: {images: [cluster-api-provider-maas, cluster-api-provider-maas-controller], deployments: [capmaas-controller-manager], sidecarFirst: true}
infrastructure-metal-stack: {images: [cluster-api-metal-stack-controller, capms-controller], deployments: [capms-controller-manager]}
infrastructure-metal3: {images: [cluster-api-provider-metal3], deployments: [capm3-controller-manager], others: [ipam-controller-manager]}
infrastructure-nested: {images: [cluster-api-nested-controller], deployments: [capn-controller-manager], sidecarFirst: true}
infrastructure-nutanix: {images: [cluster-api-provider-nutanix/controller], deployments: [capx-controller-manager]}
infrastructure-oci: {images: [cluster-api-oci-controller], deployments: [capoci-controller-manager]}
infrastructure-opennebula: {images: [cluster-api-provider-opennebula], deployments: [capone-controller-manager]}
infrastructure-openstack: {images: [capi-openstack-controller], deployments: [capo-controller-manager], others: [orc-controller-manager]}
infrastructure-outscale: {unlabelled: true, images: [cluster-api-outscale-controllers], deployments: [cluster-api-provider-outscale-controller-manager]}
infrastructure-proxmox: {images: [cluster-api-provider-proxmox], deployments: [capmox-controller-manager]}
infrastructure-scaleway: {unlabelled: true, images: [cluster-api-provider-scaleway], deployments: [caps-controller-manager]}
infrastructure-sidero: {labels: [sidero], images: [caps-controller-manager], deployments: [caps-controller-manager], others: [sidero-controller-manager]}
infrastructure-tinkerbell-tinkerbell: {labels: [infrastructure-tinkerbell], images: [cluster-api-provider-tinkerbell], deployments: [capt-controller-manager]}
infrastructure-vcd: {images: [cluster-api-provider-cloud-director], deployments: [capvcd-controller-manager]}
infrastructure-vcluster: {unlabelled: true, images: [cluster-api-provider-vcluster], deployments: [cluster-api-provider-vcluster-controller-manager], sidecarFirst: true}
infrastructure-virtink: {unlabelled: true, images: [capch-controller], deployments: [capch-controller-manager], sidecarFirst: true}
infrastructure-vsphere: {images: [cluster-api-vsphere-controller, cluster-api-provider-vsphere/release/manager], deployments: [capv-controller-manager]}
infrastructure-vultr-vultr: {labels: [infrastructure-vultr], images: [cluster-api-provider-vultr, cluster-api-vultr-controller], deployments: [capvultr-controller-manager], sidecarFirst: true}
ipam-in-cluster: {images: [cluster-api-ipam-in-cluster-controller], deployments: [capi-ipam-in-cluster-controller-manager]}
ipam-infoblox: {images: [cluster-api-ipam-provider-infoblox], deployments: [capi-ipam-infoblox-controller-manager]}
ipam-metal3: {images: [ip-address-manager], deployments: [ipam-controller-manager]}
ipam-nutanix: {images: [cluster-api-ipam-provider-nutanix], deployments: [cluster-api-ipam-provider-nutanix]}
runtime-extension-nutanix: {labels: [runtime-extensions-nutanix], images: [cluster-api-runtime-extensions-nutanix], deployments: [cluster-api-runtime-extensions-nutanix], others: [helm-repository]}
