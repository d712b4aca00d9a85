exclude:
- drafts/**
operatorVersion: v0.25.0
stockOperator: true
clusters:
- name: prod
  paths: [prod]
- name: staging
  paths: [staging]
  operatorVersion: v0.26.0
