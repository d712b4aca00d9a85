package translate_test

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
)

var update = flag.Bool("update", false, "rewrite the golden file")

// TestMain seeds the property tests; -rapid.seed=0 draws afresh.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "1000")
	_ = flag.Set("rapid.nofailfile", "true")
	flag.Parse()
	os.Exit(m.Run())
}

const (
	vsphere      = "infrastructure-vsphere@v1.16.1"
	vsphere111   = "infrastructure-vsphere@v1.11.0"
	core         = "cluster-api@v1.14.0"
	aws          = "infrastructure-aws@v2.11.1"
	hetzner      = "infrastructure-hetzner@v1.1.8"
	linode       = "infrastructure-linode-linode@v0.10.10"
	digitalocean = "infrastructure-digitalocean@v1.6.0"
)

// longestMessage leaves room for long names in a message of about 120 characters.
const longestMessage = 160

func parse[T any](t testing.TB, text string) *T {
	t.Helper()
	if text == "" {
		return nil
	}
	var value T
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return &value
}

// request returns a request for the manager of "provider@tag".
func request(release string, args ...string) translate.Request {
	provider, tag, _ := strings.Cut(release, "@")
	return translate.Request{Manager: translate.Manager{Provider: provider, Workload: translate.Workload{
		Containers: []translate.Container{{Name: "manager", Image: "example.com:5000/manager:" + tag, Args: args}},
	}}}
}

// scenario is one translation and what it should give.
type scenario struct {
	release string
	// command and args are split at spaces; tuning and flagSet are specs in YAML.
	command, args   string
	tuning, flagSet string
	live            bool
	allowProtected  bool

	// want is all the arguments, or "=" if they are unchanged. has and lacks list some of them.
	want, has, lacks string
	// errors and warnings are all the codes of that severity.
	errors, warnings string
	says             []string
	confidence       translate.Confidence
}

func (s scenario) plan(t *testing.T) translate.Plan {
	t.Helper()
	req := request(s.release, strings.Fields(s.args)...)
	req.Manager.Workload.Containers[0].Command = strings.Fields(s.command)
	req.Tuning = parse[v1alpha1.ProviderTuningSpec](t, s.tuning)
	req.Options = translate.Options{Placeholders: !s.live, AllowProtected: s.allowProtected}
	registry := translate.Builtin()
	if spec := parse[v1alpha1.ProviderFlagSetSpec](t, s.flagSet); spec != nil {
		spec.Provider = req.Manager.Provider
		registry = registry.With(v1alpha1.ProviderFlagSet{Spec: *spec})
	}
	return registry.Translate(req)
}

func codes(findings translate.Findings, severity translate.Severity) string {
	var found []string
	for _, f := range findings {
		if f.Severity == severity {
			found = append(found, string(f.Code))
		}
	}
	slices.Sort(found)
	return strings.Join(found, " ")
}

func said(findings translate.Findings) string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, string(f.Severity)+": "+f.String()+" "+f.Detail)
	}
	return strings.Join(lines, "\n")
}

func runScenarios(t *testing.T, scenarios map[string]scenario) {
	t.Helper()
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			plan := s.plan(t)
			tokens := slices.Concat(plan.Command, plan.Args)
			got := strings.Join(tokens, " ")
			switch s.want {
			case "=":
				s.want = strings.TrimSpace(s.command + " " + s.args)
			case "":
				s.want = got
			}
			if got != s.want {
				t.Errorf("arguments:\n got %s\nwant %s", got, s.want)
			}
			for _, token := range strings.Fields(s.has) {
				if !slices.Contains(tokens, token) {
					t.Errorf("%s is missing from %s", token, got)
				}
			}
			for _, text := range strings.Fields(s.lacks) {
				if strings.Contains(got, text) {
					t.Errorf("%s is in %s", text, got)
				}
			}
			if codes(plan.Findings, translate.Error) != s.errors ||
				codes(plan.Findings, translate.Warning) != s.warnings {
				t.Errorf("want errors [%s] and warnings [%s], got:\n%s", s.errors, s.warnings, said(plan.Findings))
			}
			for _, f := range plan.Findings {
				if len(f.Message) > longestMessage {
					t.Errorf("a message has %d characters: %s", len(f.Message), f.Message)
				}
			}
			for _, text := range s.says {
				if !strings.Contains(said(plan.Findings), text) {
					t.Errorf("findings lack %q:\n%s", text, said(plan.Findings))
				}
			}
			if s.confidence != "" && plan.Confidence != s.confidence {
				t.Errorf("confidence is %s, want %s", plan.Confidence, s.confidence)
			}
		})
	}
}
