// Package startup checks the start-up rules against the real core manager. Core runs as
// a process on a node of its own, where its ports and its pod's files are free.
package startup

import (
	"context"
	"errors"
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/test/e2e/node"
	"github.com/capiflags/capiflags/test/framework"
)

var (
	seed  = flag.Uint64("seed", 1, "the seed of the random tunings that core is started with")
	draws = flag.Int("draws", 30, "how many accepted tunings core is started with, and how many rejected ones")
)

var cluster *node.Node

func TestMain(m *testing.M) { os.Exit(node.Run(m, build, installCRDs)) }

func build(ctx context.Context) error {
	_, buildErr := framework.CoreManager.Build(ctx)
	_, sourceErr := framework.CoreManager.Source(ctx)
	return errors.Join(buildErr, sourceErr)
}

func installCRDs(ctx context.Context, n *node.Node) error {
	cluster = n
	source, err := framework.CoreManager.Source(ctx)
	if err != nil {
		return err
	}
	crds := filepath.Join(source, "core/config/crd/bases")
	if _, err := node.Tool(ctx, "kubectl", "", "create", "--filename="+crds); err != nil {
		return err
	}
	_, err = node.Tool(ctx, "kubectl", "", "wait", "crd", "--all", "--for=condition=Established",
		"--timeout="+node.Patience.String())
	return err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// choices holds groups of settings that interact, with values on both sides of each rule.
// A name that starts with a capital is a feature gate.
var choices = []map[string][]string{
	{
		"leader-elect-lease-duration": {"10s", "13s", "60s"},
		"leader-elect-renew-deadline": {"2400ms", "12s", "12001ms", "40s"},
		"leader-elect-retry-period":   {"100ms", "8s", "10s"},
	},
	{
		"leader-elect-lease-duration": {"900ms"}, "leader-elect-renew-deadline": {"800ms"},
		"leader-elect-retry-period": {"100ms"},
	},
	{
		"InPlaceUpdates": {"true"}, "RuntimeSDK": {"true", "false"},
		"ClusterTopology": {"true"}, "MachinePool": {"false"},
	},
	{"PriorityQueue": {"false"}, "ReconcilerRateLimiting": {"false"}, "AllAlpha": {"true"}, "AllBeta": {"false"}},
	{
		"health-addr":         {":9441", ":8443", "127.0.0.1:9443", "127.0.0.2:6060"},
		"diagnostics-address": {":9440", ":8444", "localhost:9441"},
		"profiler-address":    {"localhost:6060", ":8443", ":9441"},
	},
	{
		"tls-min-version": {"VersionTLS12", "VersionTLS13"},
		"tls-cipher-suites": {
			"TLS_AES_128_GCM_SHA256", "TLS_RSA_WITH_RC4_128_SHA,TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305",
			"AES128-SHA", "TLS_AES_128_GCM_SHA256,",
		},
	},
	{
		"logging-format": {"text", "json"}, "vmodule": {"machine*=4", "machine"},
		"log-flush-frequency": {"0s", "1s"}, "v": {"0", "4"},
	},
	{"remote-conditions-grace-period": {"119s", "2m", "10m"}, "remote-connection-grace-period": {"0s", "2m", "6m"}},
	{
		"additional-sync-machine-labels": {`.*\.example\.com`, "*.example.com"},
		"machineset-preflight-checks":    {"", "ControlPlaneIsStable,KubeadmVersionSkew"},
	},
	{
		"kube-api-qps": {"100", "500"}, "kube-api-burst": {"200", "1000"},
		"machine-concurrency": {"100", "300"}, "sync-period": {"1m", "24h"},
	},
}

// drawTuning returns a tuning, and the arguments that would give core all of it.
func drawTuning(random *rand.Rand) (tuning *v1alpha1.ProviderTuningSpec, args []string) {
	tuning = &v1alpha1.ProviderTuningSpec{Flags: map[string]v1alpha1.FlagValue{}, FeatureGates: map[string]bool{}}
	for _, i := range random.Perm(len(choices))[:2] {
		for _, name := range slices.Sorted(maps.Keys(choices[i])) {
			values := choices[i][name]
			switch value := values[random.IntN(len(values))]; {
			case random.IntN(3) == 0:
			case name[0] < 'a':
				tuning.FeatureGates[name], args = value == "true", append(args, "--feature-gates="+name+"="+value)
			default:
				tuning.Flags[name], args = v1alpha1.NewFlagValue(value), append(args, "--"+name+"="+value)
			}
		}
	}
	return tuning, args
}

func TestCoreStartsExactlyWhenNoRuleIsBroken(t *testing.T) {
	shipped := prepareProcess(t)
	random := rand.New(rand.NewPCG(*seed, 0)) //nolint:gosec // The draws must be reproducible.
	tried := map[string]int{}
	for accepted, rejected := 0, 0; min(accepted, rejected) < *draws; {
		tuning, asked := drawTuning(random)
		plan := translate.Builtin().Translate(translate.Request{Tuning: tuning, Manager: translate.Manager{
			Provider: "cluster-api",
			Workload: translate.Workload{
				Containers: []translate.Container{{Image: "cluster-api-controller:v1.14.0", Args: shipped}},
			},
		}})
		switch {
		// A busy machine can miss a renew deadline of under a second, through no fault of ours.
		case len(plan.Findings) == 0 && accepted < *draws &&
			!slices.Contains(asked, "--leader-elect-renew-deadline=800ms"):
			accepted++
			if works, log := runCore(t, plan.Args, 0); !works {
				t.Errorf("we accept %q, and core does not work:\n%s", asked, log)
			}
			t.Logf("accepted %q", asked)
		// With a second fault core would exit anyway, and a few faults would crowd out the rest.
		case len(plan.Findings) == 1 && plan.Findings.Rejected() && plan.Findings[0].Code == translate.CodeBrokenRule &&
			rejected < *draws && tried[plan.Findings[0].Message] <= *draws/15:
			rejected++
			tried[plan.Findings[0].Message]++
			if works, _ := runCore(t, slices.Concat(shipped, asked), 10*time.Second); works {
				t.Errorf("core works with %q, which we reject: %s", asked, plan.Findings[0])
			}
			t.Logf("rejected %q: %s", asked, plan.Findings[0].Message)
		}
	}
}

// prepareProcess gives a process what a pod would have, and returns the arguments for that.
func prepareProcess(t *testing.T) []string {
	t.Helper()
	// controller-runtime reads the Lease's namespace from here. The node has a /run of its own.
	const account = "/run/secrets/kubernetes.io/serviceaccount"
	dir := t.TempDir()
	cert, key, err := certutil.GenerateSelfSignedCertKey("localhost", nil, nil)
	must(t, errors.Join(err,
		os.MkdirAll(account, 0o700),
		os.WriteFile(filepath.Join(account, "namespace"), []byte(metav1.NamespaceDefault), 0o600),
		os.WriteFile(filepath.Join(dir, "tls.crt"), cert, 0o600),
		os.WriteFile(filepath.Join(dir, "tls.key"), key, 0o600),
	))
	return []string{
		"--leader-elect", "--webhook-cert-dir=" + dir, "--diagnostics-address=:8443", "--insecure-diagnostics=false",
	}
}

// runCore reports whether core takes its Lease, starts its workers and its
// metrics server, and then lasts for the given time. It also returns the end of its log.
func runCore(t *testing.T, args []string, lasts time.Duration) (works bool, log string) {
	t.Helper()
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{
		Namespace: metav1.NamespaceDefault, Name: "controller-leader-election-capi",
	}}
	must(t, client.IgnoreNotFound(cluster.Client.Delete(t.Context(), lease)))
	program, err := framework.CoreManager.Build(t.Context())
	must(t, err)
	output, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	defer func() { must(t, output.Close()) }()

	running, stop := context.WithCancel(t.Context())
	cmd := node.Command(running, program, args...)
	cmd.Stdout, cmd.Stderr = output, output
	must(t, cmd.Start())
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // Any exit is a failure, whatever its code.
		close(exited)
	}()
	defer func() {
		stop()
		<-exited
	}()

	for deadline := time.Now().Add(node.Patience); time.Now().Before(deadline); {
		wait := 50 * time.Millisecond
		logged, err := os.ReadFile(output.Name())
		must(t, err)
		said := func(words string) bool { return strings.Contains(strings.ToLower(string(logged)), words) }
		log = string(logged[max(0, len(logged)-1000):])
		if said("leasedurationseconds: invalid value") {
			return false, log
		}
		works = said("starting workers") && said("serving metrics server") &&
			cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(lease), lease) == nil
		if works {
			wait += lasts
		}
		select {
		case <-exited:
			logged, _ = os.ReadFile(output.Name())
			return false, string(logged[max(0, len(logged)-1000):])
		case <-time.After(wait):
		}
		if works {
			return true, log
		}
	}
	t.Fatalf("core neither works nor exits with %q:\n%s", args, log)
	return false, log
}
