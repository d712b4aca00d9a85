package render

import (
	appsv1 "k8s.io/api/apps/v1"

	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render/record"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/workload"
)

// Anyone who can set an annotation can write a record, and the record's base becomes the provider's arguments.
// So a record is trusted only if a tuning could have made the same change.

// trustIncomingRecord checks a record that arrives with the write, as in a rollback or a restored backup.
func (r *renderer) trustIncomingRecord(rec *record.Record) bool {
	stored := r.storedRecord
	known := stored != nil && stored.Container == rec.Container && stored.Base.Equal(rec.Base)
	return (known || r.reproduces(rec, r.Incoming) && !rec.Base.Expands(rec.Output)) && r.safeToRestore(rec, r.Incoming)
}

// safeToRestore reports whether going back from the record's output to its base changes only flags that a tuning
// may change.
func (r *renderer) safeToRestore(rec *record.Record, d *appsv1.Deployment) bool {
	replay, ok := r.replay(rec, d)
	if !ok || rec.Base.Equal(rec.Output) {
		return ok
	}
	// The output may have kept an earlier order, which is no change if it means the same.
	output := rec.Output
	if ordered := output.OrderedLike(rec.Base); !ordered.Equal(output) && equivalent(replay, output, ordered) {
		output = ordered
	}
	onlyTunableFlagsDiffer := func(line record.Line) bool {
		names, onlyFlags := line.ChangedFlags(output)
		return onlyFlags && replay.MayTune(names)
	}
	// Even without settings, translation renames and drops some protected flags.
	return onlyTunableFlagsDiffer(rec.Base) || onlyTunableFlagsDiffer(outputOf(replay.Untuned()))
}

// reproduces reports whether this replica renders the record's output from its base and settings.
func (r *renderer) reproduces(rec *record.Record, d *appsv1.Deployment) bool {
	replay, ok := r.replay(rec, d)
	return ok && equivalent(replay, outputOf(replay), rec.Output)
}

// replay returns the render that a record describes. It reports false if d lacks the record's container.
func (r *renderer) replay(rec *record.Record, d *appsv1.Deployment) (planner.Replay, bool) {
	w := workload.Of(d)
	replay := planner.Replay{
		Registry: r.Registry, Options: r.Policy.Options, Manager: translate.Manager{Provider: w.Label},
		FallbackVersion: rec.Version, Defaults: rec.Defaults, UserSetFlags: rec.Explicit,
	}
	if r.manager != nil {
		replay.Manager = *r.manager
	}
	if rec.Tuning != nil {
		replay.Tuning = &rec.Tuning.Spec
	}
	replay.Manager.Workload = withLine(w, rec.Container, rec.Base)
	replay.Manager.Container = containerIndex(w, rec.Container)
	return replay, replay.Manager.Container >= 0
}

func outputOf(replay planner.Replay) record.Line {
	command, args := replay.Output()
	return record.Line{Command: command, Args: args}
}

func equivalent(replay planner.Replay, a, b record.Line) bool {
	return replay.Equivalent(
		translate.Container{Command: a.Command, Args: a.Args}, translate.Container{Command: b.Command, Args: b.Args})
}
