source:
  repository: kubernetes-sigs/cluster-api-provider-openstack
  main: [.]
  versions: v0.7.0..

flags:
- {name: openstackmachine-concurrency, versions: v0.11.0..v0.11.6, kinds: [Image]}
- {name: openstackmachine-concurrency, versions: v0.11.6..v0.12.0, kinds: [Image, OpenStackServer]}
- {name: openstackmachine-concurrency, versions: v0.12.3.., kinds: [OpenStackServer]}
- {name: lb-provider, ineffective: it is never read}
- {name: version, values: ["false"]} # On, it prints the version and exits.
- {name: "tls-m*-version", versions: ..v0.11.0, values: [TLS12, TLS13]}
- {name: logging-format, values: [text, json]}
- {name: "log-*-split-stream", values: ["false"]}
- {name: "log-*-info-buffer-size", values: ["0"]}
- {name: "tls-*", versions: v0.10.0..v0.11.0, fixedIn: v0.11.0, cautionUnlessOn: insecure-diagnostics,
  caution: "it reaches the webhook server only, not the diagnostics endpoint"}
- {name: profiler-address, bestEffort: true}
- {name: openstackmachine-concurrency, versions: v0.11.0..v0.11.6, fixedIn: v0.11.6, cautionAbove: "1",
  caution: "servers are still made one at a time"}
- {name: openstackmachine-concurrency, versions: v0.12.0..v0.12.3, fixedIn: v0.12.3, cautionAbove: "1",
  caution: "servers are still made one at a time"}

gates:
- {name: AutoScaleFromZero, variables: [EXP_CAPO_AUTOSCALE_FROM_ZERO]}
- {name: PriorityQueue, variables: [EXP_CAPO_PRIORITY_QUEUE]}

upgrade:
  companions:
  # config/default/kustomization.yaml has ORC's CRDs at v0.11.6 and not at v0.12.0, where
  # controllers/openstackserver_controller.go still watches its Image.
  - {name: the OpenStack Resource Controller (ORC), droppedIn: v0.12.0}
