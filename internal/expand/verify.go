package expand

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// rebuilt returns the edited form of an object of a stored cluster, or nil if a build now fails.
func rebuilt(stored, edited *input.Repository, set *input.Set, subject translate.Subject, index int) *yaml.Node {
	if len(edited.Clusters) != len(stored.Clusters) {
		return nil
	}
	now := edited.Clusters[slices.Index(stored.Clusters, set)]
	if len(now.Resources) != len(set.Resources) || len(now.Deployments) != len(set.Deployments) {
		return nil
	}
	return intended(now.Object(subject, index))
}

// compare returns the resources that differ from their expanded form, and those that changed and should not.
func (r *run) compare(edited *input.Repository) (failures []*job) {
	for _, set := range r.stored.Clusters {
		for i, j := range r.jobs[set] {
			want := j.before
			if len(j.changes) > 0 {
				want = j.node
			}
			// verifyBuilds reports a build that fails.
			got := rebuilt(r.stored, edited, set, translate.SubjectResource, i)
			if got != nil && !equal(got, want) {
				j.wrong, failures = changes(got, want), append(failures, j)
			}
		}
	}
	return failures
}

// explain returns the refusal for a resource that the edited files do not build as intended.
func (r *run) explain(f *job) input.Finding {
	c := leading(f.wrong)
	if l, c, ok := lastLocked(f.layers[max(f.home, 0):], f.wrong); ok && len(f.changes) > 0 {
		return f.refusal(l.position(c), c, l.whyLocked())
	}
	for _, other := range r.edits {
		if home := other.homeLayer(); other != f && f.uses(home.object) {
			return f.refusal(home.position(c), c, fmt.Sprintf(
				"%s and %s share this document, but need different values here; "+
					"give each a strategic merge patch or a copy of its own, and run expand again",
				min(f.name(), other.name()), max(f.name(), other.name())))
		}
	}
	return f.refusal(f.built.Position(), c, fmt.Sprintf(
		"an edit would not give %s the intended value, as a later step of its build changes it; "+
			"set the provider's own flags in that step", f.name()))
}

// name returns the resource and, if there are several, its cluster.
func (j *job) name() string {
	if j.set.Name == "." {
		return "the " + j.ref().String()
	}
	return "the " + j.ref().String() + " of " + j.set.Name
}

// verifyBuilds refuses an edit that cannot be built, and an edit that changes anything but provider resources.
func (r *run) verifyBuilds(stored, edited *input.Repository) (findings []input.Finding) {
	for _, j := range r.edits {
		home, c := j.homeLayer(), leading(j.changes)
		if at, failed := r.workspace.FailedBuild(edited, home.Position().File); failed {
			message := "the kustomization at %s uses this file but does not build, " +
				"so an edit cannot be verified; fix or exclude that kustomization"
			if _, before := r.workspace.FailedBuild(stored, home.Position().File); !before {
				message = "the kustomization at %s would no longer build, as it refers to a field that expand moves; " +
					"set the field in a strategic merge patch, and run expand again"
			}
			findings = append(findings, j.refusal(home.position(c), c, fmt.Sprintf(message, at)))
		}
	}
	isHarmed := func(set *input.Set) bool { return !keepsOthers(stored, edited, set) }
	if len(findings) == 0 && len(r.edits) > 0 && slices.ContainsFunc(stored.Clusters, isHarmed) {
		j := r.edits[0]
		findings = append(findings, j.refusal(j.homeLayer().Position(), leading(j.changes),
			"the edits would change objects other than provider resources; "+
				"narrow the targets of the kustomize patches"))
	}
	return findings
}

// keepsOthers reports whether a cluster still has all its objects, and the same Deployments.
func keepsOthers(stored, edited *input.Repository, set *input.Set) bool {
	for i := range set.Deployments {
		got := rebuilt(stored, edited, set, translate.SubjectDeployment, i)
		if !equal(got, set.Node(translate.SubjectDeployment, i)) {
			return false
		}
	}
	return len(set.Resources) == 0 || rebuilt(stored, edited, set, translate.SubjectResource, 0) != nil
}

// checkWithoutManager returns the errors that check would find in clusters that run no capiflags-manager.
func checkWithoutManager(edited *input.Repository) []input.Finding {
	for _, set := range edited.Clusters {
		set.Policy.Manager = planner.ManagerAbsent
	}
	return slices.DeleteFunc(edited.Plan().Findings, func(f input.Finding) bool { return !isError(f) })
}

// verifyRoot checks the whole repository, because builds outside the named paths may use the edited files.
func (r *run) verifyRoot(ctx context.Context) ([]input.Finding, error) {
	stored, edited, err := r.workspace.LoadRoot(ctx)
	if err != nil {
		return nil, err
	}
	findings := r.verifyBuilds(stored, edited)
	if len(findings) > 0 {
		return findings, nil
	}
	seen := map[*job]bool{}
	for _, set := range stored.Clusters {
		for i := range set.Resources {
			user := r.newJob(set, i)
			var edits []*job
			for _, j := range r.edits {
				if user.uses(j.homeLayer().object) {
					edits, seen[j] = append(edits, j), true
				}
			}
			if got := rebuilt(stored, edited, set, translate.SubjectResource, i); len(edits) > 0 {
				findings = append(findings, r.verifyUser(user, i, got, edits[0])...)
			}
		}
	}
	for _, j := range r.edits {
		if home := j.homeLayer(); !seen[j] && r.workspace.Uses(stored, home.Position().File) {
			findings = append(findings, j.refusal(home.Position(), leading(j.changes),
				"this is a patch for a resource that is not in the repository, "+
					"and its lists would replace that resource's; expand the resource itself"))
		}
	}
	return findings, nil
}

// verifyUser checks another resource that is built from an edited file. The edit must
// give that resource the same result as expanding it for its own cluster would.
func (r *run) verifyUser(user *job, index int, got *yaml.Node, edit *job) []input.Finding {
	in := edit.set.Input
	in.Resources, in.Tunings, in.Defaults = user.set.Resources[index:index+1], nil, nil
	in.Operator = cmp.Or(user.set.Operator, in.Operator)
	// A DefaultTuning applies if the user named its file, or if the resource's cluster includes that file.
	for i, defaults := range edit.set.Defaults {
		file := edit.set.Object(translate.SubjectDefaults, i).Position().File
		applies := r.workspace.Names(file)
		for k := range user.set.Defaults {
			own := user.set.Object(translate.SubjectDefaults, k)
			applies = applies || r.workspace.SameFile(file, own.Position().File)
		}
		if applies {
			in.Defaults = append(in.Defaults, defaults)
		}
	}
	expansions, _ := expandCluster(in, []manifest.Object{user.built}, r.Ordered)
	x, home := expansions[0], edit.homeLayer()
	var findings []input.Finding
	for _, f := range x.findings {
		if f.Severity == translate.Error {
			at := user.built.PositionOf(yamledit.Locate(user.built.Node, f.Field))
			findings = append(findings, input.Finding{Finding: f, Place: input.NewPlace(at, user.ref())})
		}
	}
	if wrong := changes(got, x.node); len(findings) == 0 && len(wrong) > 0 {
		findings = append(findings, edit.refusal(home.position(leading(wrong)), leading(wrong), fmt.Sprintf(
			"%s is built from this file too, and would get a wrong value here; "+
				"run expand on the whole repository, %q",
			user.name(), r.workspace.RootName())))
	}
	return findings
}
