apiVersion: v2
name: capiflags
description: Gives each Cluster API provider the flags that its release accepts, and refuses the rest
type: application
version: 0.1.0
keywords: [cluster-api, admission-webhook]
# The webhooks' match conditions and the preStop sleep are on by default from 1.30.
kubeVersion: ">=1.30.0-0"
