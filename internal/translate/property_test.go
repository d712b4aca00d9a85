package translate_test

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"pgregory.net/rapid"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/test/framework/realflags"
)

// use is one of the installer's flags, in one token or two.
type use struct {
	name   string
	tokens []string
}

func drawValue(t *rapid.T, f v1alpha1.Flag) string {
	values := map[v1alpha1.FlagType][]string{
		v1alpha1.TypeBool: {"true", "false"}, v1alpha1.TypeDuration: {"300s", "5m", "3m"},
		v1alpha1.TypeZapLevel: {"debug", "3"},
		v1alpha1.TypeString:   {":8080", "a=b", "-x", "", "a b"},
	}[f.Type]
	if values == nil {
		values = []string{"1", "20", "300"}
	}
	return rapid.SampledFrom(values).Draw(t, "value")
}

func drawUse(t *rapid.T, spec v1alpha1.ProviderFlagSetSpec, flags []v1alpha1.Flag) use {
	if rapid.IntRange(0, 3).Draw(t, "generic") == 0 {
		argument := rapid.SampledFrom(genericArguments).Draw(t, "argument")
		name, _, _ := strings.Cut(argument[2:], "=")
		return use{name, []string{argument}}
	}
	f := rapid.SampledFrom(flags).Draw(t, "flag")
	value := drawValue(t, f)
	spellings := [][]string{{"--" + f.Name + "=" + value}, {"--" + f.Name, value}}
	switch {
	case f.Type == v1alpha1.TypeBool:
		spellings[1] = []string{"--" + f.Name}
	case spec.Parser == v1alpha1.ParserFlag:
		spellings = append(spellings, []string{"-" + f.Name + "=" + value})
	case f.Shorthand != "" && value != "":
		spellings = append(spellings, []string{"-" + f.Shorthand + value})
	}
	return use{f.Name, rapid.SampledFrom(spellings).Draw(t, "spelling")}
}

func drawTuning(t *rapid.T, spec v1alpha1.ProviderFlagSetSpec, flags []v1alpha1.Flag) *v1alpha1.ProviderTuningSpec {
	tuning := &v1alpha1.ProviderTuningSpec{
		MaxConcurrentReconciles: rapid.Ptr(rapid.Int32Range(1, 200), true).Draw(t, "workers"),
		Verbosity:               rapid.Ptr(rapid.Int32Range(0, 9), true).Draw(t, "verbosity"),
		Flags:                   map[string]v1alpha1.FlagValue{}, FeatureGates: map[string]bool{},
	}
	if rapid.Bool().Draw(t, "timed") {
		minutes := rapid.IntRange(1, 30).Draw(t, "minutes")
		tuning.SyncPeriod = &metav1.Duration{Duration: time.Duration(minutes) * time.Minute}
		tuning.KubeAPI = &v1alpha1.KubeAPI{QPS: ptr.To(50.0)}
	}
	for _, f := range rapid.SliceOfN(rapid.SampledFrom(flags), 0, 3).Draw(t, "overrides") {
		tuning.Flags[f.Name] = v1alpha1.NewFlagValue(drawValue(t, f))
	}
	for _, f := range rapid.SliceOfN(rapid.SampledFrom(flags), 0, 2).Draw(t, "removals") {
		tuning.RemoveFlags = append(tuning.RemoveFlags, f.Name)
	}
	for _, gate := range spec.FeatureGates {
		if rapid.IntRange(0, 5).Draw(t, "gated") == 0 {
			tuning.FeatureGates[gate.Name] = rapid.Bool().Draw(t, "on")
		}
	}
	return tuning
}

// forAnyRequest draws a release, arguments in every spelling, and a tuning.
func forAnyRequest(t *testing.T, check func(*rapid.T, v1alpha1.ProviderFlagSetSpec, []use, translate.Request)) {
	t.Helper()
	releases := allReleases(t)
	rapid.Check(t, func(t *rapid.T) {
		// Rapid favours small numbers, so the draw is spread over the whole catalog.
		release := releases[rapid.IntRange(0, 1<<20).Draw(t, "release")*7919%len(releases)]
		spec := release.FlagSet()
		flags := slices.DeleteFunc(slices.Clone(spec.Flags), func(f v1alpha1.Flag) bool {
			return f.Type == v1alpha1.TypeUnknown || f.Type == v1alpha1.TypeMapStringBool ||
				f.Role == v1alpha1.RoleFeatureGates
		})
		if len(flags) == 0 || release.Partial {
			t.Skip()
		}
		anyUse := rapid.Custom(func(t *rapid.T) use { return drawUse(t, spec, flags) })
		uses := rapid.SliceOfN(anyUse, 0, 8).Draw(t, "uses")
		var args []string
		for _, u := range uses {
			args = append(args, u.tokens...)
		}
		req := request(release.Provider+"@"+release.Version, args...)
		req.Tuning = drawTuning(t, spec, flags)
		check(t, spec, uses, req)
	})
}

func TestTranslationIsDeterministicAndIdempotent(t *testing.T) {
	forAnyRequest(t, func(t *rapid.T, _ v1alpha1.ProviderFlagSetSpec, _ []use, req translate.Request) {
		container := &req.Manager.Workload.Containers[0]
		input := slices.Clone(container.Args)
		first := translate.Builtin().Translate(req)
		again := translate.Builtin().Translate(req)
		if !reflect.DeepEqual(first, again) || !slices.Equal(input, container.Args) {
			t.Fatalf("two plans differ, or the input changed:\n%+v\n%+v", first, again)
		}
		container.Args = first.Args
		if second := translate.Builtin().Translate(req); !slices.Equal(first.Args, second.Args) {
			t.Fatalf("\n input %q\n first %q\nsecond %q\n%s", input, first.Args, second.Args, said(first.Findings))
		}
	})
}

func TestTheOutputParsesAndHoldsItsSettings(t *testing.T) {
	forAnyRequest(t, func(t *rapid.T, spec v1alpha1.ProviderFlagSetSpec, _ []use, req translate.Request) {
		plan := translate.Builtin().Translate(req)
		values, err := realflags.Parse(spec, plan.Args)
		if err != nil {
			if !slices.ContainsFunc(plan.Findings, func(f translate.Finding) bool {
				return f.Severity == translate.Error && f.Subject == translate.SubjectDeployment
			}) {
				t.Fatalf("%q: %v\n%s", plan.Args, err, said(plan.Findings))
			}
			return
		}
		for _, s := range plan.Settings {
			got, want := strings.Trim(values[s.Flag], "[]"), s.Value
			if d, err := time.ParseDuration(want); err == nil && d != 0 {
				want = d.String()
			}
			if s.Gate != "" {
				want = s.Gate + "=" + s.Value
				got = map[bool]string{true: want}[slices.Contains(strings.Split(got, ","), want)]
			}
			if _, err := strconv.Atoi(want); !s.Removed && got != want && (s.Flag != "zap-log-level" || err != nil) {
				t.Fatalf("--%s is %q, want %q, in %q", s.Flag, values[s.Flag], want, plan.Args)
			}
		}
	})
}

func TestUntouchedArgumentsAreUntouched(t *testing.T) {
	forAnyRequest(t, func(t *rapid.T, spec v1alpha1.ProviderFlagSetSpec, uses []use, req translate.Request) {
		plan := translate.Builtin().Translate(req)
		rest := plan.Args
		for _, u := range uses {
			known := slices.ContainsFunc(spec.Flags, func(f v1alpha1.Flag) bool { return f.Name == u.name })
			set := slices.ContainsFunc(plan.Settings, func(s translate.Setting) bool { return s.Flag == u.name })
			if !known || set {
				continue
			}
			for len(rest) > 0 && !slices.Equal(rest[:min(len(rest), len(u.tokens))], u.tokens) {
				rest = rest[1:]
			}
			if len(rest) == 0 {
				t.Fatalf("%q is lost or moved in %q", u.tokens, plan.Args)
			}
			rest = rest[len(u.tokens):]
		}
	})
}

// FuzzArguments compares the argument grammar with the real parsers. Tokens are separated by line breaks.
func FuzzArguments(f *testing.F) {
	for _, seed := range []string{
		"--leader-elect\n-v5\n--sync-period\n1m", "--max-concurrent-reconciles=3\n--\n--v",
		"-kube-api-qps\n4\nword\n--bogus",
		"--feature-gates=PriorityQueue=true,\n--watch-filter", "-v=\n---v=1\n-\n--=",
		"--a.b-concurrency\n3\n--health-addr",
	} {
		f.Add(seed, uint8(0))
		f.Add(seed, uint8(1))
	}
	tuning := parse[v1alpha1.ProviderTuningSpec](f, `{verbosity: 2, kubeAPI: {burst: 500}}`)
	f.Fuzz(func(t *testing.T, text string, pick uint8) {
		name := []string{vsphere, linode, hetzner}[pick%3]
		req := request(name, strings.Split(text, "\n")...)
		container := &req.Manager.Workload.Containers[0]
		container.Command = []string{"/manager"}
		req.Tuning = tuning
		first := translate.Builtin().Translate(req)
		release, _ := translate.Builtin().Resolve(req)
		installerAtFault := slices.ContainsFunc(first.Findings, func(f translate.Finding) bool {
			return f.Severity == translate.Error && f.Subject == translate.SubjectDeployment
		})
		_, err := realflags.Parse(release.FlagSet(), first.Args)
		if err != nil && !installerAtFault && !strings.Contains(text, "$(") {
			t.Fatalf("%q passed, but: %v", first.Args, err)
		}
		container.Args = first.Args
		if second := translate.Builtin().Translate(req); !slices.Equal(first.Args, second.Args) {
			t.Fatalf("first %q, second %q", first.Args, second.Args)
		}
	})
}
