package integration

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/test/framework"
)

var seeds = flag.Uint64("seeds", 3, "the number of sequences that the model-based test runs")

// model is the state that the test has requested in one namespace.
type model struct {
	*framework.Namespace
	random  *rand.Rand
	install func(*appsv1.Deployment)

	extra   []string
	spec    *framework.Spec
	flagSet *v1alpha1.ProviderFlagSet
	// byHand says that the Deployment may have been changed since the installer wrote it.
	byHand bool
}

func pick[T any](m *model, choices ...T) T { return choices[m.random.IntN(len(choices))] }

func (m *model) manifest() *appsv1.Deployment {
	return framework.VSphere(m.Name, forkVersion, m.extra...)
}

// expected returns the installer's arguments plus the tuning, computed without the cluster.
func (m *model) expected() []string {
	registry := translate.Builtin()
	if m.flagSet != nil {
		registry = registry.With(*m.flagSet)
	}
	return registry.Translate(translate.Request{
		Manager: translate.Manager{Provider: framework.VSphereProvider, Workload: workload.Of(m.manifest())},
		Tuning:  m.spec,
	}).Args
}

func (m *model) installerWrites() {
	m.extra = pick(m, nil,
		[]string{"--max-concurrent-reconciles=5"},
		[]string{"--max-concurrent-reconciles=8", "--sync-period=300s"},
		[]string{"--vspherevm-concurrency", "12", "--profiler-address=:6060"})
	m.install(m.manifest())
	m.byHand = false
}

func (m *model) replace() {
	m.Must(cluster.Client.Update(m.Context(), m.manifest(), client.FieldOwner("kubectl-replace")))
	m.byHand = false
}

func (m *model) editByHand() {
	// The arguments depend on how far the manager has got, so they must not decide how many numbers are drawn.
	remove, filter := m.random.IntN(3) == 0, strconv.Itoa(m.random.IntN(100))
	m.Edit(func(d *appsv1.Deployment) {
		args := &d.Spec.Template.Spec.Containers[0].Args
		if last := len(*args) - 1; remove && last >= len(framework.VSphereArgs()) {
			*args = (*args)[:last]
		} else {
			*args = append(*args, "--watch-filter="+filter)
		}
	})
	m.byHand = true
}

func (m *model) rollBack() {
	// The command fails harmlessly when there is no earlier revision yet.
	_, _ = cluster.Kubectl(m.Context(), "", "rollout", "undo", "deployment", framework.VSphereDeployment,
		"--namespace", m.Name)
	m.byHand = true
}

func (m *model) tune() {
	m.spec = pick(m, nil, new(framework.Workers(20)), new(framework.Workers(30)),
		&framework.Spec{MaxConcurrentReconciles: new(int32(15)), Verbosity: new(int32(2))},
		&framework.Spec{
			FeatureGates: map[string]bool{"NodeAntiAffinity": true}, RemoveFlags: []string{"profiler-address", "v"},
		})
	if m.spec == nil {
		m.Untune()
		return
	}
	m.Tune(*m.spec)
}

func (m *model) toggleFlagSet() {
	if m.flagSet == nil {
		m.flagSet = forkFlagSet(m.Name)
		m.Must(cluster.Client.Create(m.Context(), m.flagSet))
		return
	}
	m.Must(cluster.Client.Delete(m.Context(), m.flagSet))
	m.flagSet = nil
}

// step takes one random step. Tunings and flag sets cannot be written in an outage.
func (m *model) step(inOutage bool) {
	type action struct {
		name string
		do   func()
	}
	actions := []action{
		{"install", m.installerWrites}, {"replace", m.replace}, {"hand edit", m.editByHand}, {"undo", m.rollBack},
	}
	if !inOutage {
		outage := func() { m.Outage(func() { m.step(true); m.step(true) }) }
		actions = append(actions, action{"tune", m.tune}, action{"tune", m.tune}, action{"flag set", m.toggleFlagSet},
			action{"outage", outage})
	}
	next := pick(m, actions...)
	next.do()
	m.T.Logf("%s (in an outage: %t): %q", next.name, inOutage, framework.ArgsOf(m.Deployment()))
}

func TestAnySequenceEndsInTheInstallersArgumentsPlusTheTuning(t *testing.T) {
	// Failing open allows every sequence that the default allows, and installers' writes in an outage too.
	cluster.FailOpen(t)
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0)) //nolint:gosec // A failure has to be reproducible.
			m := &model{Namespace: cluster.Namespace(t), random: random}
			m.install = []func(*appsv1.Deployment){
				func(d *appsv1.Deployment) { m.Install(d) },
				func(d *appsv1.Deployment) { operatorEdit(m.Namespace, d) },
				func(d *appsv1.Deployment) { installers["client-side apply"](m.Namespace, d) },
			}[seed%3]
			m.Must(cluster.Client.Create(t.Context(), m.manifest()))
			for range 12 {
				m.step(false)
				if !m.byHand && m.random.IntN(2) == 0 {
					m.AwaitArgs(m.expected())
				}
			}

			m.install(m.manifest())
			m.AwaitArgs(m.expected())
			m.Untune()
			m.spec = nil
			if d := m.AwaitArgs(m.expected()); slices.Contains(framework.ArgsOf(d), "--max-concurrent-reconciles=5") {
				t.Errorf("the fatal flag is back: %q", framework.ArgsOf(d))
			}
		})
	}
}
