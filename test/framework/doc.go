// Package framework runs a real Kubernetes control plane and the built
// capiflags-manager on loopback, for tests and benchmarks.
//
// A cluster takes some seconds to start, so a package's tests share one and
// each uses its own namespace:
//
//	var cluster *framework.Cluster
//
//	func TestMain(m *testing.M) {
//		os.Exit(framework.Run(m, framework.Options{Rollouts: true},
//			func(ctx context.Context, c *framework.Cluster) error {
//				cluster = c
//				if err := c.Install(ctx); err != nil {
//					return err
//				}
//				_, err := c.StartManager(ctx, "--write-interval=1s")
//				return err
//			}))
//	}
//
//	func TestProviderStarts(t *testing.T) {
//		ns := cluster.Namespace(t)
//		ns.Install(ns.VSphere())
//		ns.Tune(framework.Workers(20))
//		ns.AwaitArgs(framework.VSphereArgs(framework.WorkersFlag(20)))
//	}
//
// The parts:
//
//   - [Start] has envtest run etcd and kube-apiserver; [Cluster.Restart]
//     restarts them on the same data and ports. [Options.Rollouts] adds
//     kube-controller-manager and a [Kubelet] stand-in.
//   - [Cluster.Install] applies config/default, and [Cluster.InstallOperatorCRDs]
//     the operator's kinds.
//   - [Cluster.StartManager] runs one replica under the shipped ServiceAccount.
//     Replicas answer behind [Cluster.Webhooks], a [Relay] that can be cut.
//   - [Cluster.Requests] counts requests by user, verb and resource, and
//     [Cluster.ManagerLink] the manager's bytes.
//   - [Cluster.Kubectl] and [Cluster.Helm] run the real clients.
//
// The programs come from KUBEBUILDER_ASSETS, or else from hack/tools.sh. When
// they are unavailable, Start fails, but a missing kube-controller-manager only skips
// the tests that need it. Every child process ends with its parent, however that ends.
//
// The test cache does not see the manager's sources, so run with -count=1.
package framework
