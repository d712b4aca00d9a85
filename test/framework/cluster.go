package framework

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// AdminUser is the user of [Cluster.Client], [Cluster.Kubectl] and [Cluster.Helm].
const AdminUser = "admin"

// Options choose the parts of a cluster.
type Options struct {
	// Rollouts adds kube-controller-manager and the [Kubelet] stand-in, so
	// that Deployments get pods and a status.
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

	dir                          string
	ca, webhookCA                *keyPair
	etcdPort, peerPort, apiPort  int
	etcd, apiServer, controllers *process
	audit                        auditLog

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
	steps := []func(context.Context) error{c.prepare, c.startEtcd, c.startAPIServer, c.connect}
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
	c.apiServer.kill()
	c.etcd.kill()
	if err := c.etcd.startAndAwait(ctx, plainHTTP, c.etcdURL()+"/health"); err != nil {
		return err
	}
	return c.runAPIServer(ctx)
}

func (c *Cluster) atStop(cleanup func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cleanups = append(c.cleanups, cleanup)
}

func (c *Cluster) path(name string) string { return filepath.Join(c.dir, name) }
func (c *Cluster) etcdURL() string         { return "http://" + address(c.etcdPort) }
func (c *Cluster) apiURL() string          { return "https://" + address(c.apiPort) }

func (c *Cluster) prepare(context.Context) (err error) {
	if c.dir, err = os.MkdirTemp("", "capiflags-cluster-"); err != nil {
		return err
	}
	disarm, err := onExit(`sleep 1; rm -rf "$1"`, c.dir)
	if err != nil {
		return err
	}
	c.atStop(func() {
		_ = os.RemoveAll(c.dir)
		disarm()
	})
	if err := c.reservePorts(&c.etcdPort, &c.peerPort, &c.apiPort); err != nil {
		return err
	}
	for _, relay := range []**Relay{&c.Webhooks, &c.ManagerLink} {
		if *relay, err = newRelay(); err != nil {
			return err
		}
		c.atStop((*relay).close)
	}
	c.ManagerLink.add(address(c.apiPort))
	c.audit.path = c.path("audit.log")
	if c.ca, err = newAuthority(); err != nil {
		return err
	}
	if c.webhookCA, err = newAuthority(); err != nil {
		return err
	}
	return c.mountCertificate(c.webhookCA)
}

func (c *Cluster) newProcess(tool string, args ...string) (*process, error) {
	path, err := Tool(tool)
	if err != nil {
		return nil, err
	}
	p := &process{path: path, args: args, log: c.path(tool + ".log")}
	c.atStop(p.kill)
	return p, nil
}

func (c *Cluster) startEtcd(ctx context.Context) (err error) {
	peerURL := "http://" + address(c.peerPort)
	c.etcd, err = c.newProcess("etcd",
		"--data-dir="+c.path("etcd"),
		"--listen-client-urls="+c.etcdURL(),
		"--advertise-client-urls="+c.etcdURL(),
		"--listen-peer-urls="+peerURL,
		"--initial-advertise-peer-urls="+peerURL,
		"--initial-cluster=default="+peerURL,
	)
	if err != nil {
		return err
	}
	return c.etcd.startAndAwait(ctx, plainHTTP, c.etcdURL()+"/health")
}

func (c *Cluster) startAPIServer(ctx context.Context) error {
	serving, err := c.ca.issueServer()
	if err != nil {
		return err
	}
	err = writeFiles(c.dir, map[string][]byte{
		"ca.crt":            c.ca.certPEM,
		"apiserver.crt":     serving.certPEM,
		"apiserver.key":     serving.keyPEM,
		"audit-policy.yaml": []byte(auditPolicy),
	})
	if err != nil {
		return err
	}
	c.apiServer, err = c.newProcess("kube-apiserver",
		"--etcd-servers="+c.etcdURL(),
		"--bind-address="+loopback,
		"--advertise-address="+loopback,
		"--endpoint-reconciler-type=none",
		"--secure-port="+strconv.Itoa(c.apiPort),
		"--tls-cert-file="+c.path("apiserver.crt"),
		"--tls-private-key-file="+c.path("apiserver.key"),
		"--client-ca-file="+c.path("ca.crt"),
		"--authorization-mode=RBAC",
		"--service-account-issuer="+c.apiURL(),
		"--service-account-key-file="+c.path("apiserver.crt"),
		"--service-account-signing-key-file="+c.path("apiserver.key"),
		"--service-cluster-ip-range=10.0.0.0/24",
		// Fixtures name ServiceAccounts that nobody creates.
		"--disable-admission-plugins=ServiceAccount",
		"--audit-policy-file="+c.path("audit-policy.yaml"),
		"--audit-log-path="+c.audit.path,
		"--audit-log-maxsize=100000",
	)
	if err != nil {
		return err
	}
	return c.runAPIServer(ctx)
}

func (c *Cluster) runAPIServer(ctx context.Context) error {
	anonymous := &http.Client{Transport: &http.Transport{TLSClientConfig: c.ca.trust(), DisableKeepAlives: true}}
	return c.apiServer.startAndAwait(ctx, anonymous, c.apiURL()+"/readyz")
}

func (c *Cluster) connect(context.Context) error {
	admin, err := c.User(AdminUser, "system:masters")
	if err != nil {
		return err
	}
	c.Config, c.Kubeconfig = admin.Config, admin.Kubeconfig
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return err
	}
	c.Client, err = client.NewWithWatch(c.Config, client.Options{Scheme: scheme})
	return err
}

func (c *Cluster) startControllers(ctx context.Context) error {
	user, err := c.User(controllersUser, "system:masters")
	if err != nil {
		return err
	}
	c.controllers, err = c.newProcess("kube-controller-manager",
		"--kubeconfig="+user.Kubeconfig,
		"--controllers=deployment,replicaset,garbagecollector,serviceaccount",
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=500",
		"--kube-api-burst=1000",
	)
	if err != nil {
		return err
	}
	if err := c.controllers.start(); err != nil {
		return err
	}
	err = Poll(ctx, startPatience, func() error {
		return c.Client.Get(ctx, client.ObjectKey{Namespace: "default", Name: "default"}, &corev1.ServiceAccount{})
	})
	if err != nil {
		return c.controllers.failure(err)
	}
	return nil
}

func writeFiles(dir string, files map[string][]byte) error {
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return err
		}
	}
	return nil
}
