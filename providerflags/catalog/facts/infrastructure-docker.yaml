source:
  repository: kubernetes-sigs/cluster-api
  main: [test/infrastructure/docker]
  versions: v1.2.3..
  backfilled: ..v1.11.0

flags:
- {name: concurrency, versions: ..v1.13.0, kinds: [DockerMachine, DockerMachinePool, DevMachine]}
- {name: concurrency, versions: v1.13.0.., kinds: [DockerMachine, DockerMachinePool, DevMachine, DevMachinePool]}
- name: concurrency
  replacedBy: [dockermachine-concurrency, dockermachinepool-concurrency, devmachine-concurrency,
    devmachinepool-concurrency]
- {name: logging-format, values: [text, json]}
- {name: "log-*-split-stream", versions: v1.3.0.., values: ["false"]}
- {name: "log-*-info-buffer-size", versions: v1.3.0.., values: ["0"]}

rules:
- {versions: v1.12.4.., whenGate: ReconcilerRateLimiting, gate: PriorityQueue}
