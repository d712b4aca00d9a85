package tuning

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/render"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/providerflags"
)

// Bounds on the lists of a status.
const (
	maxFindings = 32
	maxFlags    = 512
)

// Observation is a stored Deployment beside what it should be.
type Observation struct {
	render.Outcome

	Deployment *appsv1.Deployment
	// OwnerErr says that its owner could not be read, which left the release unknown.
	OwnerErr error
	// Obstacle says why our patches fail, once several have.
	Obstacle *metav1.Condition
	Rollout  v1alpha1.Rollout
	// Learnt is nil unless the image was learnt, or could not be.
	Learnt *metav1.Condition
	// Learning says that the image is yet to be probed.
	Learning bool
}

// UpToDate reports whether the Deployment needs no patch.
func (o *Observation) UpToDate() bool { return !o.Changes(o.Deployment) && !o.Outdated }

// Status returns the status of the tuning that governs the Deployment.
func (o *Observation) Status() v1alpha1.ProviderTuningStatus {
	t := o.Tuning
	status := newStatus(t, o.Target.Plan, o.Findings)
	status.Deployment, status.Container, status.Rollout = o.Deployment.Name, o.Record.Container, new(o.Rollout)
	status.Flags, status.Applied = t.Status.Flags, t.Status.Applied
	if o.UpToDate() && o.Held == "" && o.OwnerErr == nil {
		status.Flags, status.Applied = ManagedFlags(o.Target.Plan.Settings), o.appliedSettings()
	}
	valid, applied := validFor(o.Target.Plan, o.Rejections), o.applied()
	conditions := []metav1.Condition{valid, applied, Restorable(o.Record.Lost), o.ready(valid, applied)}
	if o.Learnt != nil {
		conditions = append(conditions, *o.Learnt)
	}
	status.Conditions = MergeConditions(t.Status.Conditions, t.Generation, conditions...)
	if o.Learning && applied.Reason == v1alpha1.ReasonUnknownRelease {
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionStalled) // The probe is about to make the release known.
	}
	return status
}

func newStatus(t *v1alpha1.ProviderTuning, plan providerflags.Plan, findings providerflags.Findings) v1alpha1.ProviderTuningStatus {
	return v1alpha1.ProviderTuningStatus{
		ObservedGeneration: t.Generation,
		Version:            text.Clip(plan.Version, MaxName),
		Release:            text.Clip(plan.Release, MaxName),
		Confidence:         string(plan.Confidence),
		Findings:           StatusFindings(findings),
	}
}

// StatusFindings returns the errors and then the warnings, within a status's bounds.
func StatusFindings(findings providerflags.Findings) []v1alpha1.Finding {
	var listed []v1alpha1.Finding
	for _, severity := range []providerflags.Severity{providerflags.Error, providerflags.Warning} {
		for _, f := range findings {
			if f.Severity == severity && len(listed) < maxFindings {
				listed = append(listed, v1alpha1.Finding{
					Severity: string(f.Severity), Code: string(f.Code), Subject: string(f.Subject),
					Field: text.Clip(f.Field, MaxName), Message: text.Clip(f.Message, MaxMessage),
				})
			}
		}
	}
	return listed
}

// ManagedFlags returns a plan's settings within a status's bounds.
func ManagedFlags(settings []providerflags.Setting) []v1alpha1.ManagedFlag {
	var flags []v1alpha1.ManagedFlag
	for _, s := range settings[:min(len(settings), maxFlags)] {
		flags = append(flags, v1alpha1.ManagedFlag{
			Name: text.Clip(s.Flag, MaxName), Gate: text.Clip(s.Gate, MaxName), Removed: s.Removed,
			Value: text.Clip(s.Value, MaxName), Default: text.Clip(s.Default, MaxName), Source: text.Clip(s.Source, MaxName),
		})
	}
	return flags
}

// appliedSettings returns what is in force on a Deployment that is up to date.
// An unknown release takes no settings, so the previous ones stay the last applied.
func (o *Observation) appliedSettings() *v1alpha1.AppliedSettings {
	rec, previous := o.Record, o.Tuning.Status.Applied
	var applied v1alpha1.AppliedSettings
	switch {
	case rec.Tuning != nil && o.Target.Plan.Confidence != providerflags.Unknown:
		applied = v1alpha1.AppliedSettings{Generation: rec.Tuning.Generation, Spec: printable(rec.Tuning.Spec)}
	case previous != nil:
		applied = v1alpha1.AppliedSettings{Generation: previous.Generation, Spec: previous.Spec}
	default:
		return nil
	}
	if o.Annotation != "" && rec.Lost == "" && !rec.Base.Equal(rec.Output) {
		applied.BaseDigest, applied.OutputDigest = rec.Base.Digest(o.Deployment.UID), rec.Output.Digest(o.Deployment.UID)
	}
	return &applied
}

// printable leaves out the entries with control characters, which are never applied.
func printable(spec v1alpha1.ProviderTuningSpec) v1alpha1.ProviderTuningSpec {
	control := func(s string) bool { return strings.ContainsFunc(s, unicode.IsControl) }
	spec = *spec.DeepCopy()
	maps.DeleteFunc(spec.Concurrency, func(key string, _ int32) bool { return control(key) })
	maps.DeleteFunc(spec.FeatureGates, func(key string, _ bool) bool { return control(key) })
	maps.DeleteFunc(spec.Flags, func(key string, value v1alpha1.FlagValue) bool {
		s, scalar := value.Text()
		return !scalar || control(key) || control(s)
	})
	spec.RemoveFlags = slices.DeleteFunc(spec.RemoveFlags, control)
	if control(spec.Version) {
		spec.Version = ""
	}
	return spec
}
