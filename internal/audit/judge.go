package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/record"
	"github.com/capiflags/capiflags/providerflags"
)

// manager is all that was read about one provider.
type manager struct {
	providerflags.Manager
	registry     *providerflags.Registry
	deployment   *appsv1.Deployment
	tuning       *v1alpha1.ProviderTuning
	ownerVersion string
}

func (m manager) container() providerflags.Container { return m.Workload.Containers[m.Container] }

// record returns what the webhook noted about the container, or nil.
func (m manager) record() *record.Record {
	rec, _ := record.Parse(m.deployment.Annotations[record.Annotation])
	if rec == nil || rec.Container != m.container().Name {
		return nil
	}
	return rec
}

// version stands in for an image's tag, in the webhook's order of preference.
func (m manager) version() string {
	var tuned, recorded string
	if m.tuning != nil {
		tuned = m.tuning.Spec.Version
	}
	if rec := m.record(); rec != nil && rec.Image == m.container().Image {
		recorded = rec.Version
	}
	return cmp.Or(tuned, recorded, m.ownerVersion)
}

func (m manager) judge(opts providerflags.Options, upgrades map[string]string) Provider {
	// No tuning is laid over the arguments: the pods get them as they are.
	req := providerflags.Request{Manager: m.Manager, Version: m.version(), Options: opts}
	plan := m.registry.Translate(req)
	untranslated(&plan, nil)
	provider := Provider{
		Namespace:  m.deployment.Namespace,
		Deployment: m.deployment.Name,
		Container:  m.container().Name,
		Provider:   plan.Provider,
		Verdict:    verdict(plan),
		Settings:   []Setting{},
	}
	if m.tuning != nil {
		provider.Tuning = m.tuning.Name
	}
	for _, s := range m.registry.Effective(req) {
		provider.Settings = append(provider.Settings, Setting{s.Flag, s.Role, s.Value, s.Default, s.Source != ""})
	}
	if to, ok := upgrades[plan.Provider]; ok {
		provider.Upgrade = new(m.upgrade(req, to))
	}
	return provider
}

// upgrade judges what the next release would be given. Where the webhook is at
// work, that is the installer's arguments and the tuning, translated afresh.
func (m manager) upgrade(req providerflags.Request, to string) Verdict {
	rec := m.record()
	if rec != nil {
		live := m.container()
		base, _ := record.Recover(record.Line{Command: live.Command, Args: live.Args}, record.Evidence{}, rec)
		live.Command, live.Args = base.Command, base.Args
		req.Manager.Workload.Containers = slices.Clone(m.Workload.Containers)
		req.Manager.Workload.Containers[m.Container] = live
	}
	if m.tuning != nil {
		req.Tuning = &m.tuning.Spec
		if applied := m.tuning.Status.Applied; m.tuning.Spec.Paused && applied != nil {
			req.Tuning = &applied.Spec
		}
	}
	plan := m.registry.Upgrade(req, to)
	if rec == nil && m.tuning == nil {
		untranslated(&plan, m.shippedFields(req))
	}
	return verdict(plan)
}

// shippedFields returns the paths of the arguments that came with the current
// release's manifest, and so go with it.
func (m manager) shippedFields(req providerflags.Request) (fields []string) {
	release, _ := m.registry.Resolve(req)
	if release == nil {
		return nil
	}
	container := providerflags.Field("spec.template.spec.containers", m.container().Name)
	for i, arg := range m.container().Args {
		name, value, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		if shipped, ok := release.Shipped(name); ok && (!hasValue || value == shipped) {
			fields = append(fields, fmt.Sprintf("%s.args[%d]", container, i))
		}
	}
	return fields
}

// untranslated rewrites a plan's findings for arguments that reach the provider
// as they are: a flag that only translation saves is one that the release lacks.
func untranslated(plan *providerflags.Plan, except []string) {
	for i := range plan.Findings {
		f := &plan.Findings[i]
		saved := f.Code == providerflags.CodeTranslated || f.Code == providerflags.CodeDroppedFlag && f.Severity != providerflags.Note
		if !saved || slices.Contains(except, f.Field) {
			continue
		}
		f.Severity = providerflags.Warning
		if plan.Confidence == providerflags.Verified {
			f.Severity = providerflags.Error
		}
		f.Message = strings.Replace(f.Message, " is dropped so that the provider starts", " has to go", 1) +
			"; untranslated it crashes the provider, so run capiflags in the cluster, or `capiflags expand` or `render` before installing"
	}
}

func verdict(plan providerflags.Plan) Verdict {
	findings := append(providerflags.Findings{}, plan.Findings...)
	return Verdict{Version: plan.Version, Release: plan.Release, Confidence: plan.Confidence, Findings: findings}
}
