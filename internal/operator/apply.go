package operator

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/providerflags"
)

// Deployment is one of a provider's Deployments.
type Deployment struct {
	Workload providerflags.Workload
	// Manager is the index of the container that runs the provider, or -1.
	Manager int
	// Node is the whole object, for patches. It is nil for a stand-in.
	Node *yaml.Node
	// Several says that the provider has other Deployments too.
	Several bool
}

// Outcome is a Deployment as the operator would write it.
type Outcome struct {
	Workload providerflags.Workload
	// Asks are the flags that the resource sets on the manager, outside patches.
	Asks     []Ask
	Origins  providerflags.Origins
	Findings providerflags.Findings
}

// getsSpec reports whether, of several Deployments, this one gets spec.manager
// and spec.deployment.
func getsSpec(name string) bool {
	return strings.HasPrefix(name, "ca") && strings.HasSuffix(name, "-controller-manager")
}

// customization returns what the operator applies to a Deployment.
func (p *Resource) customization(d Deployment) (Customization, place) {
	spec, name := place{[]string{"spec"}, "spec"}, d.Workload.Name
	if !d.Several || getsSpec(name) {
		return p.Spec.Customization, spec
	}
	return p.Spec.AdditionalDeployments[name], spec.child("additionalDeployments").entry(name)
}

// Apply does to a Deployment what the operator would, in a fixed order.
func (p *Resource) Apply(r *providerflags.Registry, d Deployment) Outcome {
	a := application{Deployment: d, Outcome: Outcome{Origins: providerflags.Origins{Args: map[string]string{}, Gates: map[string]string{}}}}
	a.containers = slices.Clone(d.Workload.Containers)
	for i := range a.containers {
		a.containers[i].Args = slices.Clone(a.containers[i].Args)
	}
	custom, at := p.customization(d)
	for i, c := range custom.Deployment.Containers {
		a.applyContainer(c, at.child("deployment", "containers").entry(strconv.Itoa(i)))
	}
	a.Outcome.Workload = d.Workload
	a.Outcome.Workload.Containers = a.containers
	if d.Manager >= 0 {
		a.release, _ = r.Resolve(p.Request(r, d, a.Outcome))
	}
	if custom.Manager != nil {
		a.applyManager(custom.Manager, at.child("manager"))
	}
	a.warnOfOrder()
	a.applyPatches(p, r)
	a.Outcome.Workload.Containers = a.containers
	return a.Outcome
}

// application is the work on one Deployment.
type application struct {
	Deployment
	Outcome
	containers []providerflags.Container
	release    *providerflags.Release
}

func (a *application) report(severity providerflags.Severity, code providerflags.Code, field, message string) {
	a.Findings = append(a.Findings, finding(severity, code, field, message))
}

func (a *application) containerIndex(name string) int {
	return slices.IndexFunc(a.containers, func(c providerflags.Container) bool { return c.Name == name })
}

func (a *application) applyContainer(c Container, at place) {
	var fields asker
	fields.readMap(c.Args, at.child("args"), false)
	a.Findings = append(a.Findings, fields.findings...)
	i := a.containerIndex(c.Name)
	if i < 0 {
		a.reportContainer(c.Name, at)
		return
	}
	if c.ImageURL != "" {
		a.containers[i].Image = c.ImageURL
	}
	if c.Command != nil {
		a.containers[i].Command = c.Command
		for j, token := range c.Command {
			a.trace(i, token, at.child("command").entry(strconv.Itoa(j)).field)
		}
	}
	a.setAll(i, fields.asks)
}

func (a *application) reportContainer(name string, at place) {
	var names []string
	for _, c := range a.containers {
		names = append(names, c.Name)
	}
	severity, message := providerflags.Error, "the Deployment has no container %.100q, so the operator applies nothing; %s"
	if a.Node == nil {
		// Only the manager's name is on record, so another may be a sidecar's.
		if a.Manager < 0 || strings.HasSuffix(name, "-proxy") {
			return
		}
		if name != "manager" && name != "" && text.Nearest(name, names) == "" {
			severity, message = providerflags.Warning, "%.100q is not the manager's container, so it is not checked; if you mean the manager, %s"
		}
	}
	a.report(severity, providerflags.CodeUnknownContainer, at.child("name").field, fmt.Sprintf(message, name, text.Choice(name, names)))
}

func (a *application) applyManager(m *Manager, at place) {
	var fields asker
	fields.readManager(m, at)
	a.Findings = append(a.Findings, fields.findings...)
	if len(a.containers) == 0 {
		return
	}
	i := max(0, a.containerIndex("manager"))
	if a.Manager >= 0 && i != a.Manager && len(fields.asks)+len(fields.gates) > 0 {
		a.report(providerflags.Warning, providerflags.CodeUnknownContainer, at.field, fmt.Sprintf(
			"the operator would give these flags to the container %q, though the provider runs in %q; move them to deployment.containers[].args",
			a.containers[i].Name, a.containers[a.Manager].Name))
		i = a.Manager
	}
	fresh := slices.IndexFunc(fields.asks, func(ask Ask) bool { return ask.Fresh })
	if fresh < 0 {
		fresh = len(fields.asks)
	}
	a.setAll(i, fields.asks[:fresh])
	a.mergeGates(i, fields.gates)
	a.setAll(i, fields.asks[fresh:])
}

// find returns the index of the first argument that the operator takes for this flag, or -1.
func (a *application) find(container int, flag string) int {
	return slices.IndexFunc(a.containers[container].Args, func(arg string) bool { return strings.HasPrefix(arg, flag+"=") })
}

func (a *application) trace(container int, argument, field string) {
	if container == a.Manager {
		a.Origins.Args[argument] = field
	}
}

func (a *application) setAll(container int, asks []Ask) {
	if len(asks) > 0 && container != a.Manager {
		severity := providerflags.Note
		if slices.ContainsFunc(asks, func(ask Ask) bool { return !ask.Unordered }) {
			severity = providerflags.Warning // The operator's generic flags suit few programs.
		}
		a.report(severity, providerflags.CodeUnknownRelease, asks[0].Field, fmt.Sprintf(
			"goes to the container %q of %q, which is not a provider's manager, so its flags are not checked",
			a.containers[container].Name, a.Deployment.Workload.Name))
	}
	for _, ask := range asks {
		if !ask.Fresh || !a.collides(container, ask) {
			a.warnOfLostGates(container, ask)
			a.set(container, ask)
		}
	}
}

func (a *application) set(container int, ask Ask) {
	args := &a.containers[container].Args
	i := a.find(container, ask.Flag)
	switch {
	case i >= 0 && sameDuration((*args)[i][len(ask.Flag)+1:], ask.Value):
	case i >= 0:
		(*args)[i] = ask.Argument()
	case ask.Value == "true" && slices.Contains(*args, ask.Flag):
		i = slices.Index(*args, ask.Flag)
	default:
		i, *args = len(*args), append(*args, ask.Argument())
	}
	a.trace(container, (*args)[i], ask.Field)
	if container != a.Manager {
		return
	}
	if earlier := slices.IndexFunc(a.Asks, func(other Ask) bool { return other.Flag == ask.Flag }); earlier >= 0 && a.Asks[earlier].Value != ask.Value {
		a.report(providerflags.Warning, providerflags.CodeOverridden, a.Asks[earlier].Field, "the operator lets "+ask.Field+" override this; keep one of them")
	}
	a.Asks = append(a.Asks, ask)
}

// warnOfLostGates reports a list of gates that replaces the shipped one, where manager.featureGates would merge.
func (a *application) warnOfLostGates(container int, ask Ask) {
	if i := a.find(container, gatesFlag); ask.Flag == gatesFlag && i >= 0 && strings.Count(a.containers[container].Args[i], ",") > strings.Count(ask.Value, ",") {
		a.report(providerflags.Warning, providerflags.CodeCaution, ask.Field,
			"replaces all the gates that the Deployment has, and the others return to their defaults; use manager.featureGates, which merges")
	}
}

const gatesFlag = "--feature-gates"

func sameDuration(a, b string) bool {
	x, errX := time.ParseDuration(a)
	y, errY := time.ParseDuration(b)
	return errX == nil && errY == nil && x == y
}

// collides reports an entry of additionalArgs that makes the operator stop.
func (a *application) collides(container int, ask Ask) bool {
	i := a.find(container, ask.Flag)
	why := ""
	if a.release != nil && container == a.Manager && (i >= 0 || a.Node == nil) && strings.HasPrefix(ask.Flag, "--") {
		if _, shipped := a.release.Shipped(ask.Flag[2:]); shipped {
			why = a.release.String() + " ships it"
		}
	}
	if i >= 0 {
		// The very same argument, from no other field, is that of an earlier render.
		existing := a.containers[container].Args[i]
		if field, asked := a.Origins.Args[existing]; asked {
			why = field + " sets it too"
		} else if why == "" && existing != ask.Argument() {
			why = "the Deployment has it"
		}
	}
	if why != "" {
		a.report(providerflags.Error, providerflags.CodeArgCollision, ask.Field, fmt.Sprintf(
			"the operator refuses a flag that is already there, and %s; move it to deployment.containers[].args, which replaces", why))
	}
	return why != ""
}

func (a *application) mergeGates(container int, gates map[string]Ask) {
	if len(gates) == 0 {
		return
	}
	values := map[string]string{}
	for name, ask := range gates {
		if values[name] = ask.Value; container == a.Manager {
			a.Origins.Gates[name] = ask.Field
		}
	}
	args := &a.containers[container].Args
	i := a.find(container, gatesFlag)
	if i < 0 {
		i, *args = len(*args), append(*args, gatesFlag+"=")
		first := gates[slices.Min(slices.Collect(maps.Keys(gates)))]
		a.trace(container, (*args)[i], first.Field)
	}
	field, asked := a.Origins.Args[(*args)[i]]
	if (*args)[i] = gatesFlag + "=" + providerflags.MergeGates((*args)[i][len(gatesFlag)+1:], values); asked {
		a.trace(container, (*args)[i], field)
	}
}

// Appended returns the asks that the operator appends in random order: those
// of a map with more than one flag that the release does not ship.
func Appended(asks []Ask, release *providerflags.Release) []Ask {
	byMap := map[string][]Ask{}
	for _, ask := range asks {
		shipped := false
		if release != nil {
			_, shipped = release.Shipped(strings.TrimPrefix(ask.Flag, "--"))
		}
		if ask.Unordered && !shipped {
			parent := strings.Join(ask.Path[:len(ask.Path)-1], "\x00")
			byMap[parent] = append(byMap[parent], ask)
		}
	}
	var appended []Ask
	for _, parent := range slices.Sorted(maps.Keys(byMap)) {
		if len(byMap[parent]) > 1 {
			appended = append(appended, byMap[parent]...)
		}
	}
	return appended
}

func (a *application) warnOfOrder() {
	if appended := Appended(a.Asks, a.release); len(appended) > 0 {
		a.report(providerflags.Note, providerflags.CodeUnstableOrder, appended[0].Field,
			"the operator appends a map's entries in random order, so without the capiflags webhook an unrelated edit can restart the provider; "+
				"`capiflags expand --ordered` writes a patch instead")
	}
}
