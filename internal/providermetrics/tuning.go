package providermetrics

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
)

// propose adds changes that belong together to the advice and its tuning, and
// reports whether it did. It plans the tuning first, so that advice never breaks
// a rule or a caution of the catalog.
func (a *advisor) propose(changes ...Change) bool {
	main := changes[0]
	if asked := a.planned.named(main.Flag).Value; atLeast(asked, main.To) {
		a.note("--%s=%s is already requested and would be enough, but the measured process does not run with it.",
			main.Flag, asked)
		return false
	}
	before := cmp.Or(a.Tuning, a.provider.newTuning())
	tuning := before.DeepCopy()
	unchanged, target := a.provider.planWith(before)
	for i, change := range changes {
		flag := a.planned.named(change.Flag)
		changes[i].From = flag.Value
		if i == 0 && !atLeast(change.To, flag.Default) {
			changes[i].Reason += "; the default is " + flag.Default
		}
		set(&tuning.Spec, flag, change.To, target.Plan.Settings)
	}
	if obstacle := a.provider.obstacle(unchanged, tuning, changes); obstacle != "" {
		a.note("--%s=%s would help, but is not advised: %s.", main.Flag, main.To, obstacle)
		return false
	}
	a.Changes, a.Tuning = append(a.Changes, changes...), tuning
	return true
}

// obstacle returns the reason not to advise a tuning with these changes, or "".
func (p *Provider) obstacle(before planner.Result, tuning *v1alpha1.ProviderTuning, changes []Change) string {
	after, target := p.planWith(tuning)
	introduced := planner.Introduced(before, after)
	for _, f := range after.Findings {
		changed := slices.ContainsFunc(changes, func(c Change) bool { return c.Flag == f.Flag }) &&
			f.Object.Is(translate.SubjectTuning, target.Tuning)
		risks := []translate.Code{translate.CodeCaution, translate.CodeBrokenRule, translate.CodeNoEffect}
		risk := slices.Contains(risks, f.Code)
		if risk && changed || (risk || f.Severity == translate.Error) && slices.Contains(introduced, f) {
			return f.Message
		}
	}
	planned := plannedFlags(target)
	for _, change := range changes {
		if !atLeast(planned.named(change.Flag).Value, change.To) {
			return "a tuning would not reach this Deployment; see `capiflags check` or `capiflags status`"
		}
	}
	return ""
}

// planWith plans the provider's cluster with the given tuning in place of the
// current tuning. It ignores spec.paused, to show the eventual result.
func (p *Provider) planWith(tuning *v1alpha1.ProviderTuning) (planner.Result, *planner.Target) {
	in, unpaused := p.Input, *tuning
	unpaused.Spec.Paused = false
	if in.Tunings = slices.Clone(in.Tunings); p.Target.Tuning >= 0 {
		unpaused.CreationTimestamp = in.Tunings[p.Target.Tuning].CreationTimestamp
		in.Tunings[p.Target.Tuning] = unpaused
	} else {
		in.Tunings = append(in.Tunings, unpaused)
	}
	result := planner.Plan(in)
	return result, cmp.Or(result.Manager(p.Target.Object.Index), p.Target)
}

// set gives a flag a value. It writes to the field that holds the flag now,
// because that field may override the generic fields.
func set(spec *v1alpha1.ProviderTuningSpec, flag translate.Setting, value string, current []translate.Setting) {
	spec.RemoveFlags = slices.DeleteFunc(spec.RemoveFlags, func(name string) bool {
		return strings.TrimLeft(name, "-") == flag.Flag
	})
	source := flags(current).named(flag.Flag).Source
	for key := range spec.Flags {
		if source == translate.Field("spec.flags", key) {
			spec.Flags[key] = v1alpha1.NewFlagValue(value)
			return
		}
	}
	number, _ := strconv.ParseFloat(value, 64)
	switch flag.Role {
	case v1alpha1.RoleSyncPeriod:
		period, _ := time.ParseDuration(value)
		spec.SyncPeriod = &metav1.Duration{Duration: period}
	case v1alpha1.RoleKubeAPIQPS:
		spec.KubeAPI = cmp.Or(spec.KubeAPI, &v1alpha1.KubeAPI{})
		spec.KubeAPI.QPS = &number
	case v1alpha1.RoleKubeAPIBurst:
		spec.KubeAPI = cmp.Or(spec.KubeAPI, &v1alpha1.KubeAPI{})
		spec.KubeAPI.Burst = new(int32(number))
	default:
		name := strings.TrimSuffix(flag.Flag, "-concurrency")
		for key := range spec.Concurrency {
			if source == translate.Field("spec.concurrency", key) {
				name = key
			}
		}
		if spec.Concurrency == nil {
			spec.Concurrency = map[string]int32{}
		}
		spec.Concurrency[name] = int32(number)
	}
}

// existingTuning returns the provider's tuning in a form that can be applied, or nil.
func (p *Provider) existingTuning() *v1alpha1.ProviderTuning {
	switch t := p.Target; {
	case t.Tuning >= 0:
		stored := p.Input.Tunings[t.Tuning].DeepCopy()
		tuning := tuningOf(stored.Namespace, stored.Name, stored.Spec)
		delete(stored.Annotations, corev1.LastAppliedConfigAnnotation)
		tuning.Labels, tuning.Annotations = stored.Labels, stored.Annotations
		return tuning
	case t.Settings != nil: // Only the Deployment's record is visible.
		return tuningOf(t.Object.Namespace, t.Settings.Name, *t.Settings.Spec.DeepCopy())
	}
	return nil
}

// newTuning returns a tuning with no settings, under a name that is not in use.
func (p *Provider) newTuning() *v1alpha1.ProviderTuning {
	t := p.Target
	tuning := tuningOf(t.Object.Namespace, t.Plan.Provider, v1alpha1.ProviderTuningSpec{Provider: t.Plan.Provider})
	twin := func(other planner.Target) bool {
		return other.HasDeployment() && other.Object != t.Object &&
			other.Object.Namespace == t.Object.Namespace && other.Plan.Provider == t.Plan.Provider
	}
	if slices.ContainsFunc(planner.Plan(p.Input).Targets, twin) {
		tuning.Name, tuning.Spec.Target = t.Object.Name, &v1alpha1.Target{Deployment: t.Object.Name}
	}
	taken := func(other v1alpha1.ProviderTuning) bool {
		return other.Name == tuning.Name && (other.Namespace == "" || other.Namespace == tuning.Namespace)
	}
	for base, n := tuning.Name, 2; slices.ContainsFunc(p.Input.Tunings, taken); n++ {
		tuning.Name = base + "-" + strconv.Itoa(n)
	}
	return tuning
}

func tuningOf(namespace, name string, spec v1alpha1.ProviderTuningSpec) *v1alpha1.ProviderTuning {
	return &v1alpha1.ProviderTuning{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.ProviderTuningKind},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec:       spec,
	}
}

// atLeast compares two numbers or two durations.
func atLeast(value, want string) bool {
	size := func(text string) float64 {
		if d, err := time.ParseDuration(text); err == nil {
			return d.Seconds()
		}
		number, _ := strconv.ParseFloat(text, 64)
		return number
	}
	return size(value) >= size(want)
}
