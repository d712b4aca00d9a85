package evaluate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

// Options say how to judge.
type Options struct {
	providerflags.Options

	// Render edits the files: Deployments get their arguments, and tunings and
	// flag sets are dropped. A tuning without a Deployment is then an error.
	Render bool
	// StockOperator rejects what works only through translation.
	StockOperator bool
	// To maps a provider to the version at which to judge it instead.
	To map[string]string
}

type evaluation struct {
	Options
	Result

	builtin     *providerflags.Registry
	registries  map[string]*providerflags.Registry
	deployments byNamespace[*deployment]
	tunings     byNamespace[*tuning]
	flagSets    byNamespace[*flagSet]
	resources   byNamespace[*resource]
	// managers holds, by provider, a Deployment that runs it.
	managers map[string]*deployment
}

// Run judges the objects of some files.
func Run(registry *providerflags.Registry, files []*yamledit.File, options Options) *Result {
	e := newEvaluation(registry, files, options)
	e.checkFlagSets()
	// Deployments without a namespace come last, and get what no other took.
	for _, namespace := range slices.Backward(slices.Sorted(maps.Keys(e.deployments.index))) {
		e.judgeNamespace(namespace)
	}
	e.judgeLeftovers()
	e.sort(files)
	return &e.Result
}

// Registries returns a function that gives the registry for a namespace: the
// catalog with the flag sets that the files hold for it.
func Registries(registry *providerflags.Registry, files []*yamledit.File) func(namespace string) *providerflags.Registry {
	return newEvaluation(registry, files, Options{}).registry
}

func newEvaluation(registry *providerflags.Registry, files []*yamledit.File, options Options) *evaluation {
	e := &evaluation{Options: options, builtin: registry, registries: map[string]*providerflags.Registry{}, managers: map[string]*deployment{}}
	for _, file := range files {
		for _, object := range file.Objects {
			e.read(object)
		}
	}
	return e
}

func (e *evaluation) registry(namespace string) *providerflags.Registry {
	if e.registries[namespace] == nil {
		var sets []v1alpha1.ProviderFlagSet
		for _, set := range e.flagSets.visibleIn(namespace) {
			sets = append(sets, set.object)
		}
		e.registries[namespace] = e.builtin.With(sets...)
	}
	return e.registries[namespace]
}

func (e *evaluation) checkFlagSets() {
	type release struct{ namespace, provider, version, image string }
	first := map[release]*flagSet{}
	for _, set := range e.flagSets.all {
		spec := set.object.Spec
		e.add(set.source, e.builtin.CheckFlagSet(spec)...)
		key := release{set.namespace, spec.Provider, strings.TrimPrefix(spec.Version, "v"), spec.Image}
		if other := first[key]; other != nil {
			e.add(set.source, providerflags.Finding{
				Severity: providerflags.Warning, Code: providerflags.CodeConflict, Subject: providerflags.SubjectFlagSet, Field: "spec.version",
				Message: fmt.Sprintf("%s describes the same release, and only the older counts; merge the two", other.ref()),
			})
			continue
		}
		first[key] = set
	}
}

func (e *evaluation) judgeNamespace(namespace string) {
	deployments := e.deployments.index[namespace]
	workloads := make([]providerflags.Workload, len(deployments))
	for i, d := range deployments {
		workloads[i] = d.workload
	}
	tunings := slices.DeleteFunc(e.tunings.visibleIn(namespace), func(t *tuning) bool { return t.namespace != "" && len(t.placed) > 0 })
	objects := make([]v1alpha1.ProviderTuning, len(tunings))
	for i, t := range tunings {
		objects[i] = t.object
	}

	assignment := e.registry(namespace).Assign(workloads, objects)
	for i, refusal := range assignment.Refusals {
		if t := tunings[i]; t.refusal == nil || t.refusal.Code == providerflags.CodeNoDeployment {
			t.refusal = &refusal
		}
	}
	jobs := make([]*job, len(deployments))
	for i, d := range deployments {
		jobs[i] = &job{deployment: d, workload: d.workload}
	}
	for _, assigned := range assignment.Managers {
		j := jobs[assigned.Index]
		j.manager, e.managers[assigned.Provider] = &assigned.Manager, j.deployment
		if assigned.Tuning >= 0 {
			j.tuning = tunings[assigned.Tuning]
			j.tuning.placed = append(j.tuning.placed, j.deployment)
		}
	}
	e.applyResources(namespace, jobs)
	for _, j := range jobs {
		e.judge(j)
	}
}

// job is the work on one Deployment.
type job struct {
	deployment *deployment
	// workload is the Deployment as its operator resource leaves it.
	workload providerflags.Workload
	origins  providerflags.Origins
	// Each of these may be nil.
	manager  *providerflags.Manager
	tuning   *tuning
	resource *resource
}

func (e *evaluation) judge(j *job) {
	d := j.deployment
	if j.manager == nil && j.resource == nil && d.workload.Label == "" {
		return
	}
	e.examined(d.source)
	e.addProblems(d.source, providerflags.SubjectDeployment, d.problems)
	containers := slices.Clone(j.workload.Containers)
	if j.manager != nil {
		containers[j.manager.Container] = e.judgeManager(j)
	}
	if e.Render && len(d.problems) == 0 {
		if node := workload.WithContainers(d.Node, containers); node != d.Node {
			d.Replace(node)
		}
	}
}

// judgeManager returns the manager's container as it should be.
func (e *evaluation) judgeManager(j *job) providerflags.Container {
	registry := e.registry(j.deployment.namespace)
	req := providerflags.Request{Manager: *j.manager, Origins: j.origins, Options: e.Options.Options}
	req.Manager.Workload = j.workload
	sources := map[providerflags.Subject]*source{providerflags.SubjectDeployment: j.deployment.source}
	if j.resource != nil {
		req.Version, sources[providerflags.SubjectResource] = j.resource.PinnedVersion(), j.resource.source
	}
	if t := j.tuning; t != nil {
		req.Tuning, sources[providerflags.SubjectTuning] = &t.object.Spec, t.source
		if t.object.Spec.Paused {
			e.judgePaused(registry, req, t)
			req.Tuning = nil
		}
	}
	plan := e.plan(registry, req)
	for _, f := range plan.Findings {
		e.add(sources[f.Subject], f)
	}

	container := j.workload.Containers[j.manager.Container]
	e.Targets = append(e.Targets, Target{j.deployment.place(j.deployment.Node), container.Name, plan})
	container.Command, container.Args = plan.Command, plan.Args
	// What an earlier render left may be spelt otherwise, and must not restart the pod.
	if written := j.deployment.workload.Containers[j.manager.Container]; j.resource != nil && written.Image == container.Image {
		if req.Manager.Workload = j.deployment.workload; registry.Equivalent(req, container) {
			return written
		}
	}
	return container
}

// judgePaused checks a tuning that is not to be applied.
func (e *evaluation) judgePaused(registry *providerflags.Registry, req providerflags.Request, t *tuning) {
	for _, f := range e.plan(registry, req).Findings {
		if f.Subject == providerflags.SubjectTuning {
			e.add(t.source, f)
		}
	}
	e.add(t.source, providerflags.Finding{
		Severity: providerflags.Warning, Code: providerflags.CodePaused, Subject: providerflags.SubjectTuning, Field: "spec.paused",
		Message: "the tuning is paused, so the Deployment keeps the arguments that it has; set paused to false to apply it",
	})
}

func (e *evaluation) plan(registry *providerflags.Registry, req providerflags.Request) providerflags.Plan {
	plan := registry.Translate(req)
	if to, ok := e.To[plan.Provider]; ok {
		return registry.Upgrade(req, to)
	}
	return plan
}
