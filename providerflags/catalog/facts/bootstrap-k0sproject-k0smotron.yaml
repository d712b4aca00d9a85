source:
  repository: k0sproject/k0smotron
  main: [cmd]
  versions: v1.9.0..
