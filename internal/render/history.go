package render

import (
	appsv1 "k8s.io/api/apps/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/render/record"
	"github.com/capiflags/capiflags/internal/workload"
)

// history holds the Deployment's earlier renders that can be trusted.
type history struct {
	// storedText is the stored annotation, and storedRecord its record if that can be used.
	storedText   string
	storedRecord *record.Record
	// damage is what is wrong with the stored annotation.
	damage record.Damage
	// canRebuild is true if the stored record is unusable, and the tuning's status can identify its base.
	canRebuild bool
	// records are used to recover the installer's arguments. They are all for the same container, and the incoming
	// record comes first.
	records []*record.Record
}

func (r *renderer) readHistory() {
	if r.Stored != nil {
		r.readStoredRecord()
	}
	if text, ok := r.Incoming.Annotations[record.Annotation]; ok && text != r.storedText {
		incoming, damage := record.Parse(text)
		incoming = r.followRename(incoming, r.Incoming)
		if damage == "" && (r.Reinvoked || r.trustIncomingRecord(incoming)) {
			r.records = append(r.records, incoming)
		}
	}
	stored := r.followRename(r.storedRecord, r.Incoming)
	if stored != nil && (len(r.records) == 0 || r.records[0].Container == stored.Container) {
		r.records = append(r.records, stored)
	}
}

// followRename moves a record to the manager's container if d no longer has the container that the record names.
// rec may be nil.
func (r *renderer) followRename(rec *record.Record, d *appsv1.Deployment) *record.Record {
	has := func(name string) bool { return workload.Container(&d.Spec.Template.Spec, name).Name != "" }
	if rec == nil || has(rec.Container) || !has(r.container()) {
		return rec
	}
	renamed := *rec
	renamed.Container = r.container()
	return &renamed
}

func (r *renderer) readStoredRecord() {
	// rendered is true if the tuning's status confirms that capiflags wrote the stored arguments.
	rendered := r.isLastApplied(LineOf(r.Stored, r.container()))
	var rec *record.Record
	if HasRecord(r.Stored) {
		r.storedText = r.Stored.Annotations[record.Annotation]
		rec, r.damage = record.Parse(r.storedText)
	} else if rendered {
		r.damage = record.Deleted
	}
	if renamed := r.followRename(rec, r.Stored); renamed != rec && r.damage == "" {
		rec, r.storedText = renamed, ""
	}
	if rec != nil && !r.statusConfirms(rec) && (rendered && r.isForeign(rec) || !r.safeToRestore(rec, r.Stored)) {
		if rec = nil; r.damage == "" {
			r.damage = record.Untrusted
		}
	}
	if r.canRebuild = rec == nil && rendered && r.damage != record.NewerFormat; r.canRebuild {
		if rec = r.rebuildRecord(); rec != nil {
			r.storedText, r.damage = "", ""
		}
	}
	r.storedRecord = rec
}

// isForeign reports whether a record describes another render than the one that the tuning last applied.
func (r *renderer) isForeign(rec *record.Record) bool {
	return !r.isLastApplied(rec.Output) || rec.Tuning != nil && rec.Tuning.UID != r.tuning.UID
}

// LastApplied returns a tuning's status.applied if it has digests, which means that the settings changed the
// arguments. t may be nil.
func LastApplied(t *v1alpha1.ProviderTuning) *v1alpha1.AppliedSettings {
	if t == nil || t.Status.Applied == nil || t.Status.Applied.OutputDigest == "" {
		return nil
	}
	return t.Status.Applied
}

// isLastApplied reports whether the tuning's status has the digest of a line as its output.
func (r *renderer) isLastApplied(line record.Line) bool {
	last := LastApplied(r.tuning)
	return last != nil && r.Stored != nil && last.OutputDigest == line.Digest(r.Stored.UID)
}

func (r *renderer) statusConfirms(rec *record.Record) bool {
	return r.isLastApplied(rec.Output) && LastApplied(r.tuning).BaseDigest == rec.Base.Digest(r.Stored.UID)
}

// rebuildRecord replaces a damaged record, if one of the ReplicaSets' command lines matches the base digest in the
// tuning's status.
func (r *renderer) rebuildRecord() *record.Record {
	output := LineOf(r.Stored, r.container())
	for _, line := range r.PastLines {
		rec := &record.Record{Format: record.Format, Container: r.container(), Base: line, Output: output}
		if r.statusConfirms(rec) {
			return rec
		}
	}
	return nil
}

// restore puts the installer's command line into the outcome's workload. If that line is only a guess because a
// record was damaged, restore returns the damage.
func (r *renderer) restore(out *Outcome) record.Damage {
	var from *record.Record
	if len(r.records) > 0 {
		var base record.Line
		base, from = r.recoverBase(r.records[0].Container)
		out.Workload = withLine(out.Workload, r.records[0].Container, base)
	}
	switch {
	case r.onlyRemovesRecord():
		return ""
	case from != nil:
		return from.Lost
	case r.setsLine():
		return ""
	case r.storedRecord != nil:
		return r.storedRecord.Lost
	}
	return r.damage
}

func (r *renderer) recoverBase(container string) (record.Line, *record.Record) {
	evidence := record.Evidence{Applied: r.applied(container), ByHand: r.byHand && !r.Reinvoked}
	return record.Recover(LineOf(r.Incoming, container), evidence, r.records...)
}

// previousBase returns the installer's command line from which the stored line was rendered.
func (r *renderer) previousBase() record.Line {
	if r.Stored == nil {
		return record.Line{}
	}
	line := LineOf(r.Stored, r.container())
	if r.storedRecord != nil && r.storedRecord.Container == r.container() {
		line, _ = record.Recover(line, record.Evidence{}, r.storedRecord)
	}
	return line
}
