# Values for the operator's Helm chart, which drops maxConcurrentReconciles.
infrastructure:
  vsphere:
    version: v1.16.1
    configSecret:
      name: vsphere-variables
    manager:
      maxConcurrentReconciles: 20
      featureGates:
        NodeAntiAffinity: true
