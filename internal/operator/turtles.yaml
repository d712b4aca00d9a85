# The provider versions in the clusterctl configuration that is built into each release of Rancher Turtles, from its
# internal/controllers/clusterctl. A release lists only what changed, and "" ends a pin. These are the pins of the Prime
# build. From v0.24.0 the community build has only the pin of the core provider.
releases:
- release: v0.12.0
  pins: {addon-rancher-fleet: v0.3.1, bootstrap-kubeadm: v1.7.3, bootstrap-rke2: v0.7.0, cluster-api: v1.7.3,
    control-plane-kubeadm: v1.7.3, control-plane-rke2: v0.7.0, infrastructure-aws: v2.6.1,
    infrastructure-azure: v1.16.1, infrastructure-docker: v1.7.3, infrastructure-elemental: v0.6.0,
    infrastructure-vsphere: v1.11.0}
- release: v0.13.0
  pins: {bootstrap-kubeadm: v1.7.7, bootstrap-rke2: v0.8.0, cluster-api: v1.7.7, control-plane-kubeadm: v1.7.7,
    control-plane-rke2: v0.8.0, infrastructure-docker: v1.7.7, infrastructure-elemental: v0.7.0}
- release: v0.14.0
  pins: {addon-rancher-fleet: v0.4.0, bootstrap-kubeadm: v1.8.4, bootstrap-rke2: v0.9.0, cluster-api: v1.8.4,
    control-plane-kubeadm: v1.8.4, control-plane-rke2: v0.9.0, infrastructure-azure: v1.17.0,
    infrastructure-docker: v1.8.4, infrastructure-gcp: v1.8.0, infrastructure-vsphere: v1.11.2}
- release: v0.14.1
- release: v0.15.0
  pins: {infrastructure-elemental: ""}
- release: v0.16.0
  pins: {addon-rancher-fleet: v0.5.0, bootstrap-kubeadm: v1.9.4, bootstrap-rke2: v0.11.0, cluster-api: v1.9.4,
    control-plane-kubeadm: v1.9.4, control-plane-rke2: v0.11.0, infrastructure-aws: v2.7.1,
    infrastructure-azure: v1.17.2, infrastructure-docker: v1.9.4, infrastructure-gcp: v1.8.1,
    infrastructure-vsphere: v1.12.0}
- release: v0.17.0
  pins: {addon-rancher-fleet: v0.6.0, bootstrap-kubeadm: v1.9.5, bootstrap-rke2: v0.12.0, cluster-api: v1.9.5,
    control-plane-kubeadm: v1.9.5, control-plane-rke2: v0.12.0, infrastructure-docker: v1.9.5}
- release: v0.18.0
  pins: {addon-rancher-fleet: v0.7.4, bootstrap-rke2: v0.13.0, control-plane-rke2: v0.13.0, infrastructure-aws: v2.8.1,
    infrastructure-azure: v1.19.1, infrastructure-gcp: v1.9.0}
- release: v0.19.0
  pins: {addon-rancher-fleet: v0.8.1, bootstrap-rke2: v0.14.0, control-plane-rke2: v0.14.0}
- release: v0.20.0
  pins: {addon-rancher-fleet: v0.10.0, bootstrap-rke2: v0.16.0, control-plane-rke2: v0.16.0}
- release: v0.21.0
  pins: {addon-rancher-fleet: v0.11.0, bootstrap-rke2: v0.17.1, control-plane-rke2: v0.17.1}
- release: v0.22.0
  pins: {bootstrap-rke2: v0.18.1, control-plane-rke2: v0.18.1, infrastructure-azure: v1.20.1,
    infrastructure-gcp: v1.10.0}
- release: v0.23.0
  pins: {bootstrap-rke2: v0.19.0, control-plane-rke2: v0.19.0}
- release: v0.24.0
  pins: {bootstrap-kubeadm: v1.10.5, bootstrap-rke2: v0.20.1, cluster-api: v1.10.5, control-plane-kubeadm: v1.10.5,
    control-plane-rke2: v0.20.1, infrastructure-aws: v2.9.1, infrastructure-azure: v1.21.0,
    infrastructure-docker: v1.10.5, infrastructure-vsphere: v1.13.1}
- release: v0.24.1
- release: v0.24.2
- release: v0.24.3
- release: v0.24.4
- release: v0.24.5
- release: v0.25.0
  pins: {bootstrap-kubeadm: v1.10.6, cluster-api: v1.10.6, control-plane-kubeadm: v1.10.6,
    infrastructure-docker: v1.10.6}
- release: v0.25.1
  pins: {addon-rancher-fleet: v0.12.0, bootstrap-rke2: v0.21.1, control-plane-rke2: v0.21.1}
- release: v0.25.2
- release: v0.25.3
- release: v0.25.4
- release: v0.25.5
- release: v0.25.6
- release: v0.26.0
  pins: {addon-rancher-fleet: v0.14.1, bootstrap-kubeadm: v1.12.2, bootstrap-rke2: v0.24.1, cluster-api: v1.12.2,
    control-plane-kubeadm: v1.12.2, control-plane-rke2: v0.24.1, infrastructure-aws: v2.10.1,
    infrastructure-azure: v1.22.0, infrastructure-docker: v1.12.2, infrastructure-gcp: v1.11.1,
    infrastructure-vsphere: v1.15.2}
- release: v0.26.1
  pins: {bootstrap-rke2: v0.24.3, control-plane-rke2: v0.24.3}
- release: v0.26.2
  pins: {bootstrap-kubeadm: v1.12.7, bootstrap-rke2: v0.24.4, cluster-api: v1.12.7, control-plane-kubeadm: v1.12.7,
    control-plane-rke2: v0.24.4, infrastructure-aws: v2.11.1, infrastructure-docker: v1.12.7}
- release: v0.26.3
- release: v0.26.4
- release: v0.27.0
  pins: {addon-rancher-fleet: v0.15.0, bootstrap-kubeadm: v1.13.3, bootstrap-rke2: v0.25.0, cluster-api: v1.13.3,
    control-plane-kubeadm: v1.13.3, control-plane-rke2: v0.25.0, infrastructure-azure: v1.23.2,
    infrastructure-docker: v1.13.3, infrastructure-gcp: v1.11.2, infrastructure-vsphere: v1.16.1}

# The names that Turtles has used for a provider, with the catalog's name.
names: {addon-fleet: addon-rancher-fleet}
