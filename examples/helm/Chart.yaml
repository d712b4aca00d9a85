apiVersion: v2
name: provider
description: A stand-in for a provider's chart, for trying the post-renderer
version: 0.1.0
appVersion: v1.16.1
