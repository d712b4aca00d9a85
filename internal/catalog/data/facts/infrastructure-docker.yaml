source:
  repository: kubernetes-sigs/cluster-api
  main: [test/infrastructure/docker]
  versions: v1.2.3..

flags:
- {name: concurrency, versions: ..v1.13.0, kinds: [DockerMachine, DockerMachinePool, DevMachine]}
- {name: concurrency, versions: v1.13.0.., kinds: [DockerMachine, DockerMachinePool, DevMachine, DevMachinePool]}
- name: concurrency
  replacedBy: [dockermachine-concurrency, dockermachinepool-concurrency, devmachine-concurrency,
    devmachinepool-concurrency]
- {name: logging-format, values: [text, json]}
- {name: "log-*-split-stream", versions: v1.3.0.., values: ["false"]}
- {name: "log-*-info-buffer-size", versions: v1.3.0.., values: ["0"]}
- {name: "tls-*", versions: v1.6.0..v1.8.0, fixedIn: v1.8.0, cautionUnlessOn: insecure-diagnostics,
  caution: "it reaches the webhook server only, not the diagnostics endpoint"}
- {name: profiler-address, versions: ..v1.5.0, bestEffort: true}

rules:
- {versions: v1.12.4.., whenGate: ReconcilerRateLimiting, gate: PriorityQueue}
