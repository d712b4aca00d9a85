package input

import (
	"fmt"
	"slices"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// maxBuilds bounds the builds that one file or folder leads to.
const maxBuilds = 2000

// wanted returns the indexes of an object's sources that are worth building. If they are past the limit on builds, it
// stops the load before any of them is built.
func (at buildContext) wanted(u *unit, o manifest.Object, asked []manifest.Source) map[int]bool {
	wanted := map[int]bool{}
	for i, s := range asked {
		// A named file is checked with the charts that it gives values to, but not with the folders it lists.
		isListed := u.named && s.Dir != "" && !at.isChart(s.Dir)
		if !isListed && !slices.Contains(at.folders, s.Dir) && at.graph.mayDeployProvider(s) {
			wanted[i] = true
		}
	}
	if u.builds+len(wanted) > maxBuilds {
		const format = "one file or folder leads to more than the limit of %d builds with providers; " +
			"split it, or exclude this file"
		at.refuse(&yamledit.Error{Position: o.Position(), Message: fmt.Sprintf(format, maxBuilds)})
	}
	return wanted
}

// follow returns the context for building an object's source, or false if the source was already built. An object
// that is applied to a cluster twice exists only once there, so its sources are built only once.
func (at buildContext) follow(o manifest.Object, index int, s manifest.Source) (buildContext, bool) {
	if at.followed == nil {
		at.followed = map[string]bool{}
	}
	key := digest(fmt.Append(yamledit.JSON(o.Node), at.destination, o.Position(), index, s.Dir, s.Variables))
	if at.followed[key] {
		return at, false
	}
	at.followed[key] = true
	if to := o.Get("spec").Pick("kubeConfig", "destination"); to.Exists() {
		at.destination = o.Namespace() + string(yamledit.JSON(to.Node))
	}
	at.destination += s.Variant
	return at, true
}
