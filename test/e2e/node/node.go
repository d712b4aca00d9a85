package node

import (
	"bytes"
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/test/framework"
)

// Kubeconfig is the path of the administrator's kubeconfig.
const Kubeconfig = stateDir + "/kubeconfig"

// PauseImage is loaded on every node. It holds the program of [Pause].
const PauseImage = "node.invalid/pause:1"

// Patience bounds every wait. Only a failing test waits this long, so it allows for a busy machine.
const Patience = 5 * time.Minute

//go:embed config
var configFiles embed.FS

// Node is the running cluster.
type Node struct {
	// Client reads and writes as the administrator, with no cache and no rate limit.
	Client client.WithWatch
	// Config gives the same access, by a bearer token.
	Config *rest.Config

	programs programs
	daemons  map[string]*exec.Cmd
}

func start(ctx context.Context) (*Node, error) {
	log.SetLogger(logr.Discard())
	found, err := findPrograms()
	if err != nil {
		return nil, err
	}
	n := &Node{programs: found, daemons: map[string]*exec.Cmd{}}
	for _, step := range []func(context.Context) error{n.configure, n.startAPIServer, n.startKubelet} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return n, nil
}

func (n *Node) configure(context.Context) error {
	certPEM, keyPEM, err := cert.GenerateSelfSignedCertKey(apiAddress, []net.IP{net.ParseIP(nodeAddress)}, nil)
	if err != nil {
		return err
	}
	files := map[string][]byte{"tls.crt": certPEM, "tls.key": keyPEM}
	variables := map[string]string{
		"STATE": stateDir, "API": apiAddress, "CNI": filepath.Dir(n.programs["bridge"]), "TOKEN": rand.Text(),
	}
	entries, err := configFiles.ReadDir("config")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		content, err := configFiles.ReadFile("config/" + entry.Name())
		if err != nil {
			return err
		}
		files[entry.Name()] = []byte(os.Expand(string(content), func(name string) string { return variables[name] }))
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(stateDir, name), content, 0o600); err != nil {
			return err
		}
	}

	if n.Config, err = clientcmd.BuildConfigFromFlags("", Kubeconfig); err != nil {
		return err
	}
	n.Config.QPS, n.Config.WarningHandler = -1, rest.NoWarnings{}
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return err
	}
	n.Client, err = client.NewWithWatch(n.Config, client.Options{Scheme: scheme})
	return err
}

func (n *Node) startAPIServer(ctx context.Context) error {
	err := errors.Join(
		n.daemon(ctx, "containerd", "--config="+stateDir+"/containerd.toml"),
		n.daemon(ctx, "etcd", "--data-dir="+stateDir+"/etcd",
			"--listen-client-urls=http://127.0.0.1:2379", "--advertise-client-urls=http://127.0.0.1:2379"),
		n.daemon(ctx, "kube-apiserver",
			"--etcd-servers=http://127.0.0.1:2379",
			"--secure-port=443",
			"--advertise-address="+nodeAddress,
			"--tls-cert-file="+stateDir+"/tls.crt",
			"--tls-private-key-file="+stateDir+"/tls.key",
			"--token-auth-file="+stateDir+"/tokens.csv",
			"--authorization-mode=RBAC",
			"--service-account-issuer=https://"+apiAddress,
			"--service-account-key-file="+stateDir+"/tls.key",
			"--service-account-signing-key-file="+stateDir+"/tls.key",
			"--service-cluster-ip-range="+apiAddress+"/24",
			"--kubelet-preferred-address-types=InternalIP",
			// No kube-proxy serves a webhook's Service, so the API server dials its pods.
			"--enable-aggregator-routing"),
	)
	if err != nil {
		return err
	}
	return framework.Poll(ctx, Patience, func() error {
		return n.Client.Get(ctx, client.ObjectKey{Namespace: "default", Name: "kubernetes"}, &corev1.Service{})
	})
}

func (n *Node) startKubelet(ctx context.Context) error {
	pause, err := Pause()
	if err != nil {
		return err
	}
	err = errors.Join(
		n.daemon(ctx, "kube-controller-manager", "--kubeconfig="+Kubeconfig, "--leader-elect=false", "--secure-port=0",
			"--root-ca-file="+stateDir+"/tls.crt", "--kube-api-qps=500", "--kube-api-burst=1000",
			// With no node controller, a busy machine causes no taint and no eviction.
			"--controllers=deployment,replicaset,garbagecollector,namespace,serviceaccount,"+
				"root-ca-cert-publisher,endpoint,endpointslice,clusterrole-aggregation"),
		n.daemon(ctx, "kube-scheduler", "--kubeconfig="+Kubeconfig, "--leader-elect=false", "--secure-port=0"),
		n.daemon(ctx, "kubelet", "--kubeconfig="+Kubeconfig, "--config="+stateDir+"/kubelet.yaml",
			"--node-ip="+nodeAddress),
		n.LoadProgram(ctx, pause, PauseImage),
	)
	if err != nil {
		return err
	}
	return framework.Poll(ctx, Patience, func() error {
		var self corev1.Node
		if err := n.Client.Get(ctx, client.ObjectKey{Name: "node"}, &self); err != nil {
			return err
		}
		for _, condition := range self.Status.Conditions {
			if condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue {
				// The node controller would lift the taint that a new node gets.
				self.Spec.Taints = nil
				return n.Client.Update(ctx, &self)
			}
		}
		return fmt.Errorf("the node is not ready: %v", self.Status.Conditions)
	})
}

// daemon starts a program that ends with the node.
func (n *Node) daemon(ctx context.Context, name string, args ...string) error {
	n.daemons[name] = Command(ctx, n.programs[name], args...)
	return Start(name, n.daemons[name])
}

// WithoutControllers suspends kube-controller-manager while during runs, so that no Deployment's status changes.
func (n *Node) WithoutControllers(during func()) (err error) {
	controllers := n.daemons["kube-controller-manager"].Process
	if err := controllers.Signal(syscall.SIGSTOP); err != nil {
		return err
	}
	defer func() { err = controllers.Signal(syscall.SIGCONT) }()
	during()
	return nil
}

// Start starts cmd, and keeps its output under the given name with the node's other logs.
func Start(name string, cmd *exec.Cmd) error {
	output, err := os.Create(filepath.Join(logDir, name+".log"))
	if err != nil {
		return err
	}
	cmd.Stdout, cmd.Stderr = output, output
	return errors.Join(cmd.Start(), output.Close())
}

// Command prepares a program that can reach only this cluster.
func Command(ctx context.Context, path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + stateDir, "KUBECONFIG=" + Kubeconfig}
	return cmd
}

// Output runs cmd with the given standard input. A failure's error wraps an
// [exec.ExitError] and holds the standard error.
func Output(cmd *exec.Cmd, stdin string) (framework.Output, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	err := cmd.Run()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return framework.Output{Stdout: stdout.String(), Stderr: stderr.String()}, err
}

// Tool runs kubectl, helm or kustomize.
func Tool(ctx context.Context, name, stdin string, args ...string) (framework.Output, error) {
	path, err := framework.Tool(name)
	if err != nil {
		return framework.Output{}, err
	}
	return Output(Command(ctx, path, args...), stdin)
}

// PID returns the process of a pod's first container.
func PID(pod *corev1.Pod) (int, error) {
	id := strings.TrimPrefix(pod.Status.ContainerStatuses[0].ContainerID, "containerd://")
	content, err := os.ReadFile(filepath.Join("/run/containerd/io.containerd.runtime.v2.task/k8s.io", id, "init.pid"))
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(string(content))
}

// Overview lists the workloads and the warnings, for the report of a failure.
func (n *Node) Overview(ctx context.Context) string {
	workloads, err1 := Tool(ctx, "kubectl", "", "get", "deployments,pods", "--all-namespaces")
	warnings, err2 := Tool(ctx, "kubectl", "", "get", "events", "--all-namespaces",
		"--field-selector=type=Warning,reason!=MissingClusterDNS")
	if err := errors.Join(err1, err2); err != nil {
		return err.Error()
	}
	return workloads.Stdout + warnings.Stdout
}
