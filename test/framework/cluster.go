package framework

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// AdminUser is the user of [Cluster.Client], [Cluster.Kubectl] and [Cluster.Helm].
const AdminUser = "admin"

// Options choose the parts of a cluster.
type Options struct {
	// Rollouts adds kube-controller-manager and the [Kubelet] stand-in, so
	// that Deployments get pods and a status. Without that program, a test is
	// skipped when it waits for a rollout.
	Rollouts bool
}

// Cluster is a running control plane.
type Cluster struct {
	// Client reads and writes as [AdminUser], with no cache and no rate limit.
	// It knows the built-in kinds and ours.
	Client client.WithWatch
	// Config and Kubeconfig, a path, give the same access.
	Config     *rest.Config
	Kubeconfig string
	// Webhooks carries the API server's calls to the manager's replicas.
	Webhooks *Relay
	// ManagerLink carries the replicas' requests to the API server.
	ManagerLink *Relay
	// Kubelet is nil without [Options.Rollouts].
	Kubelet *Kubelet

	dir         string
	plane       envtest.ControlPlane
	webhookCert []byte
	rollouts    bool // kube-controller-manager runs
	audit       auditLog

	mu       sync.Mutex
	shipped  *appsv1.Deployment
	managers []*Manager
	cleanups []func()
}

// Start runs a control plane with nothing of ours installed. The context
// bounds only the start; the caller ends the cluster with [Cluster.Stop].
func Start(ctx context.Context, opts Options) (*Cluster, error) {
	ctrllog.SetLogger(logr.Discard())
	c := &Cluster{}
	steps := []func(context.Context) error{c.prepare, c.startControlPlane, c.connect}
	if opts.Rollouts {
		steps = append(steps, c.startControllers, c.startKubelet)
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return nil, errors.Join(fmt.Errorf("starting the control plane: %w", err), c.Stop())
		}
	}
	return c, nil
}

// Stop ends every process and removes the cluster's files. It fails when a
// manager logged a data race.
func (c *Cluster) Stop() error {
	var errs []error
	for _, m := range c.Managers() {
		m.Kill()
		errs = append(errs, m.raced())
	}
	c.mu.Lock()
	cleanups := c.cleanups
	c.cleanups, c.managers = nil, nil
	c.mu.Unlock()
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
	return errors.Join(errs...)
}

// Restart kills the API server and etcd, and starts them again on the same
// data and ports. The other processes stay, and have to reconnect.
func (c *Cluster) Restart(ctx context.Context) error {
	c.killControlPlane()
	return c.runControlPlane(ctx)
}

func (c *Cluster) atStop(cleanup func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cleanups = append(c.cleanups, cleanup)
}

func (c *Cluster) path(name string) string { return filepath.Join(c.dir, name) }

func (c *Cluster) prepare(context.Context) (err error) {
	if c.dir, err = os.MkdirTemp("", "capiflags-cluster-"); err != nil {
		return err
	}
	cancel, err := cleanUpOnExit(c.dir)
	if err != nil {
		return err
	}
	c.atStop(func() {
		_ = os.RemoveAll(c.dir)
		cancel()
	})
	for _, relay := range []**Relay{&c.Webhooks, &c.ManagerLink} {
		if *relay, err = newRelay(); err != nil {
			return err
		}
		c.atStop((*relay).close)
	}
	c.audit.path, c.audit.retired = c.path("audit.log"), map[string]time.Time{}
	return errors.Join(os.WriteFile(c.path("audit-policy.yaml"), []byte(auditPolicy), 0o600), c.mountCertificate())
}

func (c *Cluster) startControlPlane(ctx context.Context) error {
	var etcdPort, peerPort, apiPort int
	etcd, etcdErr := c.launcher("etcd")
	apiServer, apiErr := c.launcher("kube-apiserver")
	if err := errors.Join(etcdErr, apiErr, c.reservePorts(&etcdPort, &peerPort, &apiPort)); err != nil {
		return err
	}
	// With the folders and ports given, envtest keeps them across a restart.
	c.plane.Etcd = &envtest.Etcd{
		Path: etcd, DataDir: c.path("etcd"), URL: &url.URL{Scheme: "http", Host: address(etcdPort)},
		StartTimeout: startTimeout,
	}
	c.plane.Etcd.Configure().Set("listen-peer-urls", "http://"+address(peerPort))
	c.plane.APIServer = &envtest.APIServer{
		Path: apiServer, CertDir: c.dir, SecurePort: apiPort, StartTimeout: startTimeout,
	}
	c.plane.APIServer.Configure().
		Set("advertise-address", loopback).
		Set("endpoint-reconciler-type", "none").
		Set("audit-policy-file", c.path("audit-policy.yaml")).
		Set("audit-log-path", c.audit.path).
		Set("audit-log-maxsize", "100000")
	c.ManagerLink.add(address(apiPort))
	c.atStop(c.killControlPlane)
	return c.runControlPlane(ctx)
}

func (c *Cluster) runControlPlane(ctx context.Context) error {
	if err := c.plane.Start(); err != nil {
		log, _ := os.ReadFile(c.path("control-plane.log"))
		return fmt.Errorf("%w; the log ends:\n%s", err, tail(string(log), 30))
	}
	return ctx.Err()
}

// killControlPlane sends SIGKILL, because an API server with open watches takes a
// minute to exit after envtest's SIGTERM.
func (c *Cluster) killControlPlane() {
	c.killLaunched("kube-apiserver")
	c.killLaunched("etcd")
	_ = c.plane.Stop()
}

func (c *Cluster) connect(ctx context.Context) error {
	admin, err := c.User(AdminUser, "system:masters")
	if err != nil {
		return err
	}
	c.Config, c.Kubeconfig = admin.Config, admin.Kubeconfig
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return err
	}
	if c.Client, err = client.NewWithWatch(c.Config, client.Options{Scheme: scheme}); err != nil {
		return err
	}
	return Poll(ctx, startTimeout, func() error {
		return c.Client.Get(ctx, client.ObjectKey{Name: "default"}, &corev1.Namespace{})
	})
}

func (c *Cluster) startControllers(ctx context.Context) error {
	path, found := controllerManager()
	if !found {
		return nil
	}
	user, err := c.User(controllersUser, "system:masters")
	if err != nil {
		return err
	}
	p := &process{path: path, log: c.path("kube-controller-manager.log"), args: []string{
		"--kubeconfig=" + user.Kubeconfig,
		"--controllers=deployment,replicaset,garbagecollector,serviceaccount",
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=500",
		"--kube-api-burst=1000",
	}}
	c.atStop(p.kill)
	c.rollouts = true
	return p.start(ctx, func() error {
		return c.Client.Get(ctx, client.ObjectKey{Namespace: "default", Name: "default"}, &corev1.ServiceAccount{})
	})
}
