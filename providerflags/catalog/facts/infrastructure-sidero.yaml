source:
  repository: siderolabs/sidero
  main: [app/caps-controller-manager]
  versions: v0.3.0..
