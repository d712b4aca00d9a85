apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
# Only the node and its pods can reach the kubelet.
authentication:
  anonymous: {enabled: true}
  webhook: {enabled: false}
authorization: {mode: AlwaysAllow}
tlsCertFile: ${STATE}/tls.crt
tlsPrivateKeyFile: ${STATE}/tls.key
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
failSwapOn: false
# Leave the host alone.
protectKernelDefaults: true
makeIPTablesUtilChains: false
volumePluginDir: ${STATE}/volume-plugins
resolvConf: ""
oomScoreAdj: 0
maxOpenFiles: 4096
# A collected image could not be pulled again.
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 1Mi}
