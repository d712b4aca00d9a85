//go:build unix

package image_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	// The programs in testdata need these, and go mod tidy does not look there.
	_ "k8s.io/component-base/featuregate"
	_ "sigs.k8s.io/controller-runtime/pkg/log/zap"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/learn/image"
	"github.com/capiflags/capiflags/internal/learn/local"
	"github.com/capiflags/capiflags/internal/translate"
)

func TestSmallProgramsAreLearnedCompletelyAndNeverStart(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles two programs")
	}
	dir := t.TempDir()
	build := exec.Command("go", "build", "-o", dir, "./testdata/pflag", "./testdata/flag")
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // As providers are built.
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	t.Setenv("STARTED", filepath.Join(dir, "started"))
	for _, parser := range []v1alpha1.Parser{v1alpha1.ParserPflag, v1alpha1.ParserFlag} {
		t.Run(string(parser), func(t *testing.T) {
			// The catalog suggests metrics-bind-addr and NodeAntiAffinity, and many names that the program lacks.
			spec, err := image.Learn(t.Context(), image.Request{
				Catalog: translate.Builtin(), Provider: "infrastructure-vsphere", Version: "1.11.0-acme.1",
				Flags: []string{"secret-workers", "no-such-flag", "sync_period", "bad name"},
				Gates: []string{"Retired", "NoSuchGate"},
			}, local.Runner([]string{filepath.Join(dir, string(parser))}, time.Minute))
			if err != nil {
				t.Fatal(err)
			}
			if spec.Version != "v1.11.0-acme.1" || spec.RulesOf != "v1.11.0" || spec.Partial || spec.BasedOn != "" ||
				spec.Parser != parser || spec.Underscores != (parser == v1alpha1.ParserPflag) {
				t.Errorf("got %+v", spec)
			}
			var flags []string
			for _, f := range spec.Flags {
				flags = append(flags, strings.TrimSpace(f.Name+" "+string(f.Role)))
			}
			if diff := cmp.Diff([]string{
				"feature-gates FeatureGates", "metrics-bind-addr MetricsAddress", "secret-workers",
				"sync-period SyncPeriod", "widget-concurrency Reconciler", "zap-devel", "zap-encoder",
				"zap-log-level Verbosity", "zap-stacktrace-level", "zap-time-encoding",
			}, flags); diff != "" {
				t.Error(diff)
			}
			if diff := cmp.Diff([]v1alpha1.FeatureGate{
				{Name: "NodeAntiAffinity", Default: true, Locked: true, Stage: v1alpha1.StageGA},
				{Name: "Retired", Stage: v1alpha1.StageDeprecated},
				{Name: "Young", Stage: v1alpha1.StageAlpha},
			}, spec.FeatureGates); diff != "" {
				t.Error(diff)
			}
			if _, err := os.Stat(os.Getenv("STARTED")); err == nil {
				t.Error("the program got past its parser")
			}
		})
	}
}

func learnScript(t *testing.T, script string, timeout time.Duration) (v1alpha1.ProviderFlagSetSpec, error) {
	t.Helper()
	req := image.Request{
		Catalog: translate.Builtin(), Provider: "infrastructure-acme", Version: "v0.1.0", Gates: []string{"Used"},
	}
	return image.Learn(t.Context(), req, local.Runner([]string{"sh", "-c", script, "manager"}, timeout))
}

const (
	usage  = `echo '      --feature-gates mapStringBool   Gates'; `
	refuse = `echo "unknown flag: ${1%=*}"; `
)

func TestOtherProgramsGetAnErrorAndNoFlagSet(t *testing.T) {
	for name, test := range map[string][2]string{
		"ignores its arguments": {"echo started", "did not refuse an unknown flag"},
		"accepts every flag":    {usage, "did not refuse an unknown flag"},
		"lists nothing":         {refuse, "no list of its flags"},
		"floods":                {"yes", "more than 256 KiB"},
		"hangs":                 {"trap '' TERM; sleep 600 & wait", "did not end within"},
		"fails in round two":    {`[ $# = 2 ] || exit 1; ` + usage + refuse, "gave no answer to --feature_gates=x"},
	} {
		timeout := time.Minute
		if name == "hangs" {
			timeout = 200 * time.Millisecond
		}
		spec, err := learnScript(t, test[0], timeout)
		if err == nil || !strings.Contains(err.Error(), test[1]) || spec.Flags != nil {
			t.Errorf("%s: got %v and %v", name, spec, err)
		}
	}
}

func TestGatesThatTheParserDoesNotCheckLeaveTheSetPartial(t *testing.T) {
	// It also prints its usage only when asked, as some programs on cobra do.
	script := `case $1 in --help) ` + usage + `;; ` +
		`--feature-gates=*) echo 'unknown flag: --capiflags-probe';; *) ` + refuse + `;; esac`
	spec, err := learnScript(t, script, time.Minute)
	if err != nil || !spec.Partial || !slices.Equal(spec.FeatureGates, []v1alpha1.FeatureGate{{Name: "Used"}}) {
		t.Errorf("got %+v and %v", spec, err)
	}
}

func TestTheProgramFindsNoCluster(t *testing.T) {
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "config"))
	run := local.Runner([]string{"sh", "-c", `printf %s "$KUBECONFIG"`}, time.Minute)
	outputs, err := run(t.Context(), [][]string{nil})
	if err != nil || outputs[0] != os.DevNull {
		t.Errorf("got %q and %v", outputs, err)
	}
}
