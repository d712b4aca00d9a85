package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capiflags/capiflags/test/e2e/node"
)

const healthChecks = root + "/config/argocd/argocd-cm.yaml"

// These addresses are the node's own loopback.
const (
	redisPort  = "6379"
	redis      = "127.0.0.1:" + redisPort
	repoServer = "127.0.0.1:8081"
)

// argoCDObjects are the least that Argo CD's controller needs.
const argoCDObjects = `
apiVersion: v1
kind: Namespace
metadata: {name: argocd}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, namespace: argocd, labels: {app.kubernetes.io/part-of: argocd}}
---
apiVersion: v1
kind: Secret
metadata: {name: argocd-secret, namespace: argocd, labels: {app.kubernetes.io/part-of: argocd}}
stringData: {server.secretkey: unused}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default, namespace: argocd}
spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}]}
---`

// argoCDApplication syncs the repository in the folder %s.
const argoCDApplication = `
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: providers
  namespace: argocd
  annotations: {argocd.argoproj.io/compare-options: "ServerSideDiff=true,IncludeMutationWebhook=true"}
spec:
  project: default
  source: {repoURL: "file://%s", targetRevision: main, path: .}
  destination: {server: "https://kubernetes.default.svc"}
  syncPolicy:
    automated: {selfHeal: true, prune: true}
    # By default a denied sync retries its own revision for minutes, before the next commit is tried.
    retry: {limit: 0}
`

// argoCD is a running Argo CD with one Application, which heals itself.
type argoCD struct {
	t          *testing.T
	repository string
}

// startArgoCD runs Argo CD's controller, its repository server and Redis as processes until the test ends.
// The repository's first commit holds the manifests.
func startArgoCD(t *testing.T, manifests string) argoCD {
	t.Helper()
	program, scratch := installed(t, "argocd", "argocd"), t.TempDir()
	argo := argoCD{t, t.TempDir()}
	argo.git("init", "--initial-branch=main")
	argo.commit(manifests)

	for _, kind := range []string{"Application", "AppProject"} {
		apply(t, schemalessCRD("argoproj.io", "v1alpha1", kind))
	}
	objects := argoCDObjects + fmt.Sprintf(argoCDApplication, argo.repository)
	eventually(t, func() error { return tryApply(t.Context(), objects) })
	kubectl(t, "", "patch", "configmap", "argocd-cm", "--namespace=argocd", "--patch-file", healthChecks)

	// Outside a pod, the controller takes its namespace from the kubeconfig.
	kubeconfig := filepath.Join(scratch, "kubeconfig")
	must(t, os.WriteFile(kubeconfig, []byte(kubectl(t, "", "config", "view", "--raw")), 0o600))
	kubectl(t, "", "config", "set-context", "--current", "--namespace=argocd", "--kubeconfig", kubeconfig)

	start := func(name, path string, args ...string) {
		cmd := node.Command(t.Context(), path, args...)
		cmd.Dir = scratch
		cmd.Env = append(cmd.Env, "ARGOCD_BINARY_NAME="+name, "KUBECONFIG="+kubeconfig, "TMPDIR="+scratch,
			"ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false", "ARGOCD_PLUGINSOCKFILEPATH="+scratch,
			"ARGOCD_SSH_DATA_PATH="+scratch, "ARGOCD_TLS_DATA_PATH="+scratch)
		must(t, node.Start(name, cmd))
		t.Cleanup(func() { _ = cmd.Wait() })
	}
	start("redis", installed(t, "argocd", "redis-server"), "--bind", "127.0.0.1", "--port", redisPort, "--save", "")
	start("argocd-repo-server", program, "--redis", redis, "--address=127.0.0.1", "--metrics-address=127.0.0.1")
	awaitListener(t, redis)
	awaitListener(t, repoServer)
	start("argocd-application-controller", program, "--redis", redis, "--repo-server", repoServer,
		"--commit-server=127.0.0.1:8086")
	return argo
}

func awaitListener(t *testing.T, address string) {
	t.Helper()
	eventually(t, func() error {
		connection, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		if err != nil {
			return err
		}
		return connection.Close()
	})
}

func (a argoCD) git(args ...string) string {
	a.t.Helper()
	cmd := node.Command(a.t.Context(), "git",
		append([]string{"-c", "user.name=test", "-c", "user.email=test@node.invalid"}, args...)...)
	cmd.Dir = a.repository
	out, err := node.Output(cmd, "")
	must(a.t, err)
	return strings.TrimSpace(out.Stdout)
}

func (a argoCD) commit(manifests string) {
	a.t.Helper()
	must(a.t, os.WriteFile(filepath.Join(a.repository, "providers.yaml"), []byte(manifests), 0o600))
	a.git("add", ".")
	a.git("commit", "--allow-empty", "--message=Change the providers")
}

// applicationStatus is the part of an Application's status that the tests read.
type applicationStatus struct {
	Sync           struct{ Status, Revision string }
	Health         struct{ Status string }
	Conditions     []struct{ Type, Message string }
	OperationState struct{ Phase, Message, StartedAt string }
}

// String gives the sync status and the health first, as in "Synced Healthy", and then the messages.
func (s applicationStatus) String() string {
	return fmt.Sprintf("%s %s; conditions: %v; last sync %s: %s",
		s.Sync.Status, s.Health.Status, s.Conditions, s.OperationState.Phase, s.OperationState.Message)
}

func (a argoCD) annotate(annotation string) {
	a.t.Helper()
	kubectl(a.t, "", "annotate", "application/providers", "--namespace=argocd", "--overwrite", annotation)
}

// await makes Argo CD compare the newest commit with the cluster, and waits for a status that contains each text.
func (a argoCD) await(texts ...string) applicationStatus {
	a.t.Helper()
	const refresh = "argocd.argoproj.io/refresh"
	head := a.git("rev-parse", "HEAD")
	a.annotate(refresh + "=normal")
	var status applicationStatus
	eventually(a.t, func() error {
		application := stored(a.t, argoCDApplication)
		content, err := json.Marshal(application.Object["status"])
		status = applicationStatus{}
		must(a.t, errors.Join(err, json.Unmarshal(content, &status)))
		if application.GetAnnotations()[refresh] != "" || status.Sync.Revision != head ||
			status.OperationState.Phase == "Running" {
			return fmt.Errorf("the Application is not done with commit %s: %s", head, status)
		}
		for _, text := range texts {
			if !strings.Contains(status.String(), text) {
				return fmt.Errorf("the Application's status lacks %q: %s", text, status)
			}
		}
		return nil
	})
	return status
}
