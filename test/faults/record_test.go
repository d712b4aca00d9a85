package faults

import (
	"encoding/json"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/render/record"
	"github.com/capiflags/capiflags/test/framework"
)

// harm changes a record's text. The empty text deletes the annotation.
type harm struct {
	change func(string) string
	reason string
}

func replaceWith(text string) func(string) string { return func(string) string { return text } }

func forge(change func(*record.Record)) func(string) string {
	return func(text string) string {
		r, _ := record.Parse(text)
		change(r)
		forged, _ := json.Marshal(r)
		return string(forged)
	}
}

var harms = map[string]harm{
	"corrupt": {func(text string) string { return text[:len(text)/2] }, v1alpha1.ReasonRecordCorrupt},
	"oversized": {
		func(text string) string { return text + strings.Repeat(" ", record.MaxSize) }, v1alpha1.ReasonRecordOversized,
	},
	"deleted": {replaceWith(""), v1alpha1.ReasonRecordDeleted},
	"given a protected flag": {
		forge(func(r *record.Record) { r.Base.Args = append(r.Base.Args, "--kubeconfig=/tmp/other") }),
		v1alpha1.ReasonRecordUntrusted,
	},
	"given another program": {
		forge(func(r *record.Record) { r.Base.Command = []string{"/other"} }), v1alpha1.ReasonRecordUntrusted,
	},
}

func (tr *trial) harmRecord(change func(string) string) *appsv1.Deployment {
	tr.T.Helper()
	return tr.Edit(func(d *appsv1.Deployment) {
		d.Annotations[record.Annotation] = change(d.Annotations[record.Annotation])
		if d.Annotations[record.Annotation] == "" {
			delete(d.Annotations, record.Annotation)
		}
	})
}

func TestWebhookUndoesHarmToTheRecord(t *testing.T) {
	tr := newTrial(t, startManager(t))
	want := tr.Deployment().Annotations[record.Annotation]
	changes := map[string]func(string) string{
		"a later format":     replaceWith(`{"format":99}`),
		"given an expansion": forge(func(r *record.Record) { r.Base.Args[5] = "--vspherevm-concurrency=$(PASSWORD)" }),
	}
	for name, harm := range harms {
		changes[name] = harm.change
	}
	for name, change := range changes {
		d := tr.harmRecord(change)
		if got := d.Annotations[record.Annotation]; got != want {
			t.Errorf("%s: the record is now %.500s", name, got)
		}
		tr.WantArgs(d, tunedArgs(20))
	}
	tr.wantRecovered(20, 2)
}

func TestRecordHarmedInAnOutageIsRebuiltFromTheReplicaSets(t *testing.T) {
	tr := newTrial(t, startManager(t))
	for name, harm := range harms {
		t.Log(name)
		tr.Outage(func() {
			tr.harmRecord(harm.change)
			tr.Await(framework.TuningName, v1alpha1.ConditionRestorable, harm.reason)
		})
		tr.Await(framework.TuningName, v1alpha1.ConditionRestorable, v1alpha1.ReasonRestorable)
		tr.AwaitReady()
	}
	tr.wantRecovered(20, 2)
}

func TestRecordLostForGoodIsNamedUntilTheNextApply(t *testing.T) {
	tr := &trial{Namespace: newNamespace(t), leader: startManager(t)}
	// Tuned from the start, no ReplicaSet has the installer's own arguments.
	tr.Tune(framework.Workers(20))
	tr.install()
	tr.AwaitReady()
	tr.Outage(func() {
		tr.harmRecord(replaceWith("not a record"))
		tr.Rollouts() // The ReplicaSet's copy is overwritten.
	})
	tr.AwaitReady()
	tr.Tune(framework.Workers(30))
	tr.AwaitReady()
	lost := tr.Await(framework.TuningName, v1alpha1.ConditionRestorable, v1alpha1.ReasonRecordCorrupt)
	tr.WantText(framework.Condition(lost, v1alpha1.ConditionRestorable).Message, "apply its manifest again")

	tr.install()
	tr.wantRecovered(30, 2)
}

func TestRecordOfALaterFormatIsLeftAloneUntilItIsDismissed(t *testing.T) {
	tr := newTrial(t, startManager(t))
	tr.Outage(func() { tr.harmRecord(forge(func(r *record.Record) { r.Format++ })) })
	later := tr.Deployment().Annotations[record.Annotation]
	tr.Tune(framework.Workers(30))
	tr.awaitCause(v1alpha1.ReasonRecordNewerFormat)
	tr.install()
	if d := tr.AwaitArgs(tunedArgs(20)); d.Annotations[record.Annotation] != later {
		t.Errorf("the record was rewritten: %s", d.Annotations[record.Annotation])
	}

	tr.harmRecord(replaceWith(""))
	tr.wantRecovered(30, 3)
}

func TestHeldSettingsInTheRecordObeyThePrivilegeRules(t *testing.T) {
	tr := newTrial(t, startManager(t))
	spec := framework.Workers(20)
	spec.Paused = true
	tr.Tune(spec)
	spec.Verbosity = new(int32(1))
	tr.Tune(spec)
	tr.awaitCause(v1alpha1.ReasonPaused)
	tr.Outage(func() {
		tr.harmRecord(forge(func(r *record.Record) {
			r.Tuning.Generation++
			r.Tuning.Spec.Flags = framework.Flags("kubeconfig", "/tmp/other", "watch-filter", "$(PASSWORD)").Flags
		}))
	})
	tr.install()
	tr.WantArgs(tr.Deployment(), tunedArgs(20))
	tr.Tune(framework.Workers(20))
	tr.wantRecovered(20, 2)
}

func TestRecordThatDoesNotFitNeverBlocksTheInstaller(t *testing.T) {
	tr := newTrial(t, startManager(t))
	huge := "--watch-filter=" + strings.Repeat("x", record.MaxSize/2)
	tr.WantArgs(tr.Install(tr.VSphere(huge)), framework.VSphereArgs(huge, framework.WorkersFlag(20)))
	tr.Await(framework.TuningName, v1alpha1.ConditionRestorable, v1alpha1.ReasonRecordOversized)
	tr.AwaitReady()
	tr.wantQuiet()

	// Kubernetes allows 256 KiB of annotations in all.
	crowded := tr.VSphere(framework.WorkersFlag(11), "--watch-filter=team")
	crowded.Annotations = map[string]string{"filler": strings.Repeat("x", 256<<10-1300)}
	tr.WantArgs(tr.Install(crowded), tunedArgs(20))
	tr.AwaitReady()
	tr.wantQuiet()
	tr.Await(framework.TuningName, v1alpha1.ConditionRestorable, v1alpha1.ReasonRecordOversized)

	tr.install()
	tr.wantRecovered(20, 4)
}

func TestForeignRecordFromAnOutageIsReplaced(t *testing.T) {
	tr := newTrial(t, startManager(t))
	tr.Outage(func() {
		tr.harmRecord(forge(func(r *record.Record) {
			r.Base.Args, r.Output.Args = []string{"--v=1"}, []string{"--v=2"}
		}))
		tr.Await(framework.TuningName, v1alpha1.ConditionRestorable, v1alpha1.ReasonRecordUntrusted)
	})
	tr.Await(framework.TuningName, v1alpha1.ConditionRestorable, v1alpha1.ReasonRestorable)
	tr.wantRecovered(20, 2)
}
