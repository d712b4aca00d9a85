package framework

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Manager is one replica of capiflags-manager. One goroutine at a time may
// start and stop it.
type Manager struct {
	// Name is the name of the pod that it stands for.
	Name string
	// Access holds the token of the current or last run. Each run has its own, so that the audit log tells them apart.
	Access Access

	account                              client.ObjectKey
	cluster                              *Cluster
	process                              process
	baseArgs, flags                      []string
	webhookPort, healthPort, metricsPort int
}

// ManagerOptions describe a replica.
type ManagerOptions struct {
	// Binary replaces the program built from the checkout. See [BuildTo].
	Binary string
	// Flags come last, so that they win.
	Flags []string
	// Env holds additional NAME=value pairs.
	Env []string
}

// StartManager runs a replica and waits until it is ready. It has the
// arguments, environment and ServiceAccount of the installed Deployment, then
// addresses on loopback, then flags. Leader election is off unless flags hold
// --leader-elect, so that a restart does not wait for a lease.
func (c *Cluster) StartManager(ctx context.Context, flags ...string) (*Manager, error) {
	return c.StartManagerWith(ctx, ManagerOptions{Flags: flags})
}

// StartManagerWith is [Cluster.StartManager] with more options.
func (c *Cluster) StartManagerWith(ctx context.Context, opts ManagerOptions) (m *Manager, err error) {
	c.mu.Lock()
	shipped := c.shipped
	c.mu.Unlock()
	if shipped == nil {
		return nil, errors.New("the manager is not installed; call Install first")
	}
	if opts.Binary == "" {
		if opts.Binary, err = Build(ctx, "capiflags-manager"); err != nil {
			return nil, err
		}
	}
	pod := shipped.Spec.Template.Spec
	m = &Manager{Name: shipped.Name + "-" + strings.ToLower(rand.Text()[:5]), cluster: c}
	m.account = client.ObjectKey{Namespace: shipped.Namespace, Name: pod.ServiceAccountName}
	if err := c.reservePorts(&m.webhookPort, &m.healthPort, &m.metricsPort); err != nil {
		return nil, err
	}
	env := environment(&pod.Containers[0], shipped.Namespace, m.Name)
	m.baseArgs = append(expand(pod.Containers[0].Args, env),
		"--leader-elect=false",
		"--webhook-host="+loopback,
		"--webhook-port="+strconv.Itoa(m.webhookPort),
		"--webhook-cert-dir="+c.certDir(),
		"--health-addr="+address(m.healthPort),
		"--diagnostics-address="+address(m.metricsPort),
		"--insecure-diagnostics",
	)
	m.process = process{path: opts.Binary, env: append(env, opts.Env...), log: c.path(m.Name + ".log")}
	m.SetFlags(opts.Flags...)

	c.mu.Lock()
	c.managers = append(c.managers, m)
	c.mu.Unlock()
	return m, m.Start(ctx)
}

// Managers returns every replica that was started, running or not.
func (c *Cluster) Managers() []*Manager {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.managers)
}

// ManagerClient returns a client that has a token of config/default's ServiceAccount, and the manager's field manager.
func (c *Cluster) ManagerClient(ctx context.Context) (client.Client, error) {
	access, err := c.serviceAccount(ctx, ManagerNamespace, ManagerName)
	if err != nil {
		return nil, err
	}
	options := client.Options{Scheme: c.Client.Scheme(), Mapper: c.Client.RESTMapper(), FieldOwner: "capiflags"}
	return client.New(access.Config, options)
}

func (c *Cluster) serviceAccount(ctx context.Context, namespace, name string) (Access, error) {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(86400))},
	}
	if err := c.Client.SubResource("token").Create(ctx, account, request); err != nil {
		return Access{}, fmt.Errorf("getting a token for %s: %w", name, err)
	}
	return c.access("https://"+c.ManagerLink.Address(), &clientcmdapi.AuthInfo{Token: request.Status.Token})
}

// environment resolves a container's variables as the kubelet would.
func environment(container *corev1.Container, namespace, pod string) []string {
	fields := map[string]string{"metadata.namespace": namespace, "metadata.name": pod}
	var env []string
	for _, variable := range container.Env {
		value := variable.Value
		if from := variable.ValueFrom; from != nil && from.FieldRef != nil {
			value = fields[from.FieldRef.FieldPath]
		} else if from != nil && from.ResourceFieldRef != nil && from.ResourceFieldRef.Resource == "limits.memory" {
			value = strconv.FormatInt(container.Resources.Limits.Memory().Value(), 10)
		}
		env = append(env, variable.Name+"="+value)
	}
	return env
}

// expand fills $(NAME) in args from env.
func expand(args, env []string) []string {
	expanded := slices.Clone(args)
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		for i, arg := range expanded {
			expanded[i] = strings.ReplaceAll(arg, "$("+name+")", value)
		}
	}
	return expanded
}

// SetFlags replaces the caller's flags from the next start on.
func (m *Manager) SetFlags(flags ...string) { m.flags = flags }

// Start runs a stopped replica again on the same ports. It gets webhook calls
// once /readyz passes.
func (m *Manager) Start(ctx context.Context) error {
	access, err := m.cluster.serviceAccount(ctx, m.account.Namespace, m.account.Name)
	if err != nil {
		return err
	}
	m.Access = access
	m.process.args = slices.Concat(m.baseArgs, []string{"--kubeconfig=" + access.Kubeconfig}, m.flags)
	err = m.process.start(ctx, func() error {
		_, err := get(ctx, m.HealthURL()+"/readyz")
		return err
	})
	if err != nil {
		return err
	}
	m.cluster.Webhooks.add(address(m.webhookPort))
	return nil
}

// Stop sends SIGTERM and waits. It fails unless the exit is clean.
func (m *Manager) Stop() error {
	m.cluster.Webhooks.remove(address(m.webhookPort))
	defer m.cluster.audit.retire(m.Access)
	return m.process.terminate()
}

// Kill sends SIGKILL and waits.
func (m *Manager) Kill() {
	m.process.kill()
	m.cluster.audit.retire(m.Access)
	m.cluster.Webhooks.remove(address(m.webhookPort))
}

// Restart stops the replica if it runs, and starts it.
func (m *Manager) Restart(ctx context.Context) error {
	if err := m.Stop(); err != nil {
		return err
	}
	return m.Start(ctx)
}

// Running reports whether the process is running. A process that exits is not restarted.
func (m *Manager) Running() bool { return m.process.running() }

// Logs returns what the replica has printed in all its runs.
func (m *Manager) Logs() string { return m.process.logs() }

// HealthURL is the base of /healthz and /readyz.
func (m *Manager) HealthURL() string { return "http://" + address(m.healthPort) }

// DiagnosticsAddress is the host and port of /metrics.
func (m *Manager) DiagnosticsAddress() string { return address(m.metricsPort) }

// Metrics returns the replica's metrics in Prometheus' text format.
func (m *Manager) Metrics(ctx context.Context) (string, error) {
	return get(ctx, "http://"+address(m.metricsPort)+"/metrics")
}

// Metric sums the samples of one name that have all the given labels, each
// written as in the text format: `result="success"`. It returns 0 if none match.
func (m *Manager) Metric(ctx context.Context, name string, labels ...string) (float64, error) {
	text, err := m.Metrics(ctx)
	if err != nil {
		return 0, err
	}
	var sum float64
	for line := range strings.Lines(text) {
		rest, _ := strings.CutPrefix(line, name)
		lacks := func(label string) bool { return !strings.Contains(rest, label) }
		if rest == line || !strings.ContainsAny(rest[:1], "{ ") || slices.ContainsFunc(labels, lacks) {
			continue
		}
		value, err := strconv.ParseFloat(strings.TrimSpace(rest[strings.LastIndexByte(rest, ' '):]), 64)
		if err != nil {
			return 0, err
		}
		sum += value
	}
	return sum, nil
}

// RSS returns the replica's resident memory in bytes, its program text included.
func (m *Manager) RSS(ctx context.Context) (int64, error) {
	pid := strconv.Itoa(m.process.cmd.Process.Pid)
	var kib int64
	if status, err := os.ReadFile("/proc/" + pid + "/status"); err == nil {
		_, rest, _ := strings.Cut(string(status), "VmRSS:")
		_, err = fmt.Sscan(rest, &kib)
		return kib << 10, err
	}
	out, err := output(exec.CommandContext(ctx, "ps", "-o", "rss=", "-p", pid))
	if err == nil {
		_, err = fmt.Sscan(out, &kib)
	}
	return kib << 10, err
}

func (m *Manager) raced() error {
	if _, report, found := strings.Cut(m.Logs(), "WARNING: DATA RACE"); found {
		report, _, _ = strings.Cut(report, "==================")
		return fmt.Errorf("%s had a data race:%s", m.Name, report)
	}
	return nil
}
