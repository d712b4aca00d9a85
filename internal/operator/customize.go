package operator

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
)

// Deployment is one of a provider's Deployments.
type Deployment struct {
	Workload translate.Workload
	// Manager is the index of the container that runs the provider, or -1.
	Manager int
	// Node is the whole object, for patches. It is nil for a placeholder.
	Node *yaml.Node
	// OneOfSeveral says that the provider has other Deployments too.
	OneOfSeveral bool
	// Bundled says that the Deployment runs another provider, and that the caller reports on its arguments.
	Bundled bool

	// fromCatalog says that a placeholder has the containers that its release ships.
	fromCatalog bool
}

// Result is a Deployment as the operator would write it.
type Result struct {
	Workload translate.Workload
	// Arguments are the flags that the resource sets on the manager, outside patches.
	Arguments []Argument
	// Forced is a flag that the operator sets on the manager for any manager block, or nil.
	Forced *Argument
	// ReplacesGates says that none of the Deployment's own gates are left.
	ReplacesGates bool
	Origins       translate.Origins
	Findings      translate.Findings
}

// hasManagerName reports whether the operator takes a Deployment of this name
// for the manager, when the provider has several.
func hasManagerName(name string) bool {
	return strings.HasPrefix(name, "ca") && strings.HasSuffix(name, "-controller-manager")
}

func additionalPath(deployment string) fieldPath {
	return specPath.child("additionalDeployments").entry(deployment)
}

// customization returns the part of the spec that the operator applies to a Deployment.
func (r *Resource) customization(d Deployment) (Customization, fieldPath) {
	name := d.Workload.Name
	if !d.OneOfSeveral || hasManagerName(name) || !r.operator.AtLeast(skipsOtherDeployments) {
		return r.Spec.Customization, specPath
	}
	return r.Spec.AdditionalDeployments[name], additionalPath(name)
}

// Apply customizes a Deployment as the operator would, but reads maps in sorted order. It does not fill in the
// Deployment's variables; see [Resource.Fill].
func (r *Resource) Apply(registry *translate.Registry, d Deployment) Result {
	c := customizer{resource: r, deployment: d, names: registry.Names(r.Provider), Result: Result{
		Workload: d.Workload, Origins: translate.Origins{Args: map[string]string{}, Gates: map[string]string{}},
	}}
	c.Workload.Containers = slices.Clone(d.Workload.Containers)
	for i := range c.Workload.Containers {
		*c.args(i) = slices.Clone(*c.args(i))
	}
	custom, at := r.customization(d)
	if replicas, err := strconv.ParseInt(string(custom.Deployment.Replicas), 10, 32); err == nil {
		c.Workload.Replicas = int32(replicas)
	}
	for i, container := range custom.Deployment.Containers {
		c.applyContainer(container, at.child("deployment", "containers").entry(strconv.Itoa(i)))
	}
	if d.Manager >= 0 {
		c.release, _ = registry.Resolve(r.Request(registry, d, c.Result))
	}
	c.warnOfReplacedGates()
	if custom.Manager != nil {
		c.applyManager(custom.Manager, at.child("manager"))
	}
	c.noteUnstableOrder()
	c.applyPatches()
	return c.Result
}

// customizer applies one resource to one Deployment.
type customizer struct {
	Result

	resource   *Resource
	deployment Deployment
	names      translate.Names
	// release is nil when it is unknown, or the Deployment runs no manager.
	release *translate.Release
	// replacedGates is the shipped list that gatesArgument replaces, if any.
	replacedGates string
	gatesArgument Argument
}

func (c *customizer) report(severity translate.Severity, code translate.Code, field, message string) {
	c.Findings = append(c.Findings, finding(severity, code, field, message))
}

// read returns the arguments that some fields make, and keeps the findings on them.
func (c *customizer) read(fields func(*specReader)) []Argument {
	var reader specReader
	fields(&reader)
	c.Findings = append(c.Findings, reader.findings...)
	return reader.arguments
}

func (c *customizer) args(container int) *[]string { return &c.Workload.Containers[container].Args }

func (c *customizer) containerIndex(name string) int {
	return slices.IndexFunc(c.Workload.Containers, func(o translate.Container) bool { return o.Name == name })
}

func (c *customizer) applyContainer(container Container, at fieldPath) {
	arguments := c.read(func(s *specReader) { s.readMap(container.Args, at.child("args")) })
	i := c.containerIndex(container.Name)
	if i < 0 {
		c.reportUnknownContainer(container.Name, at.child("name").field)
		return
	}
	if container.ImageURL != "" {
		c.Workload.Containers[i].Image = container.ImageURL
	}
	if container.Command != nil {
		c.Workload.Containers[i].Command = container.Command
		for j, token := range container.Command {
			c.setOrigin(i, token, at.child("command").entry(strconv.Itoa(j)).field)
		}
	}
	c.noteUnchecked(i, arguments)
	for _, argument := range arguments {
		if j := c.find(i, gatesFlag); argument.Flag == gatesFlag && j >= 0 && i == c.deployment.Manager {
			c.replacedGates, c.gatesArgument = strings.TrimPrefix((*c.args(i))[j], cmdline.GatesPrefix), argument
		}
		c.set(i, argument)
	}
}

func (c *customizer) reportUnknownContainer(name, field string) {
	var names []string
	for _, container := range c.Workload.Containers {
		names = append(names, container.Name)
	}
	d := c.deployment
	// A placeholder may lack a sidecar that the real Deployment has.
	maybeSidecar := d.Node == nil && name != "manager" && name != "" && text.Nearest(name, names) == ""
	isManager := func(entry Container) bool { return c.containerIndex(entry.Name) == d.Manager }
	severity, message := translate.Warning, ""
	switch {
	case d.Node == nil && (d.Manager < 0 || !d.fromCatalog && strings.HasSuffix(name, "-proxy")):
		return
	case maybeSidecar && d.fromCatalog:
		message = "the shipped manifest has no container %s; remove the entry, or %s"
	case maybeSidecar && slices.ContainsFunc(c.resource.Spec.Deployment.Containers, isManager):
		return // The manager has an entry of its own, so this entry is not a mistaken name for the manager.
	case maybeSidecar:
		message = "%s is not the manager's container, so it is not checked; if you mean the manager, %s"
	case c.resource.operator.AtLeast(refusesUnknownContainer):
		severity, message = translate.Error, "the Deployment has no container %s, so the operator applies nothing; %s"
	default:
		message = "the Deployment has no container %s, so the operator skips this entry; %s"
	}
	c.report(severity, translate.CodeUnknownContainer, field,
		fmt.Sprintf(message, text.Quote(name), text.Choice(name, names)))
}

func (c *customizer) applyManager(m *Manager, at fieldPath) {
	arguments := c.read(func(s *specReader) { s.readManager(m, at) })
	gates := c.read(func(s *specReader) { s.readGates(m.FeatureGates, at.child("featureGates")) })
	additional := c.read(func(s *specReader) { s.readMap(m.AdditionalArgs, at.child("additionalArgs")) })
	if len(c.Workload.Containers) == 0 {
		return
	}
	i, operator := 0, c.resource.operator
	if operator.AtLeast(findsManagerByName) {
		i = max(0, c.containerIndex("manager"))
	}
	if manager := c.deployment.Manager; manager >= 0 && i != manager && len(arguments)+len(gates)+len(additional) > 0 {
		c.report(translate.Warning, translate.CodeUnknownContainer, at.field, fmt.Sprintf(
			"the operator gives these flags to the container %q, not to %q; move them to deployment.containers[].args",
			c.Workload.Containers[i].Name, c.Workload.Containers[manager].Name))
		i = manager // The flags are still checked where they were meant to go.
	}

	c.noteUnchecked(i, slices.Concat(arguments, additional))
	for _, argument := range arguments {
		c.set(i, argument)
	}
	if operator.AtLeast(hasDiagnostics) && !operator.AtLeast(stopsForcingDiagnostics) {
		c.forceSecureDiagnostics(i, arguments, at)
	}
	c.setGates(i, gates, at.child("featureGates").field)
	for _, argument := range additional {
		if !c.collides(i, argument) {
			c.set(i, argument)
		}
	}
}

// forceSecureDiagnostics sets the flag that two releases of the operator add for any manager block.
func (c *customizer) forceSecureDiagnostics(container int, arguments []Argument, at fieldPath) {
	forced := Argument{Flag: "--insecure-diagnostics", Value: "false", Path: at.keys, Field: at.field}
	if slices.ContainsFunc(arguments, func(a Argument) bool { return a.Flag == forced.Flag }) {
		return
	}
	i := c.find(container, forced.Flag)
	if i >= 0 && c.resource.valueOf((*c.args(container))[i]) == forced.Flag+"=true" {
		c.report(translate.Warning, translate.CodeOverridden, at.field, fmt.Sprintf(
			"the operator %s resets %s to false for any manager block; set metrics.insecureDiagnostics",
			c.resource.operator, forced.Flag))
	}
	// It gets no origin, so that the webhook may drop it for a release that lacks the flag.
	if c.write(container, forced); container == c.deployment.Manager {
		c.Forced = &forced
	}
}

// find returns the index of the first argument that the operator takes for this flag, or -1.
func (c *customizer) find(container int, flag string) int {
	return slices.IndexFunc(*c.args(container), func(arg string) bool { return strings.HasPrefix(arg, flag+"=") })
}

func (c *customizer) setOrigin(container int, token, field string) {
	if container == c.deployment.Manager || c.deployment.Bundled {
		c.Origins.Args[token] = field
	}
}

// noteUnchecked reports arguments for a program whose flags the catalog does not know.
func (c *customizer) noteUnchecked(container int, arguments []Argument) {
	if len(arguments) == 0 || container == c.deployment.Manager || c.deployment.Bundled {
		return
	}
	severity := translate.Note
	if slices.ContainsFunc(arguments, func(a Argument) bool { return !a.FromMap }) {
		severity = translate.Warning // The operator's generic flags suit few programs.
	}
	c.report(severity, translate.CodeUnknownRelease, arguments[0].Field, fmt.Sprintf(
		"is not checked, as the container %q of %q is not a provider's manager", c.Workload.Containers[container].Name,
		c.Workload.Name))
}

// write replaces or appends an argument, and returns the token that holds it.
// A token that already means the same stays, so that no pod restarts for a spelling.
func (c *customizer) write(container int, argument Argument) string {
	args := c.args(container)
	i := c.find(container, argument.Flag)
	switch {
	case i >= 0 && sameDuration((*args)[i][len(argument.Flag)+1:], argument.Value):
		return (*args)[i]
	case i >= 0:
		(*args)[i] = argument.String()
	case argument.Value == "true" && slices.Contains(*args, argument.Flag):
		return argument.Flag
	default:
		*args = append(*args, argument.String())
	}
	return argument.String()
}

func sameDuration(a, b string) bool {
	x, errX := time.ParseDuration(a)
	y, errY := time.ParseDuration(b)
	return errX == nil && errY == nil && x == y
}

// set writes an argument, and records which field asked for it.
func (c *customizer) set(container int, argument Argument) {
	c.setOrigin(container, c.write(container, argument), argument.Field)
	if container != c.deployment.Manager {
		return
	}
	i := slices.IndexFunc(c.Arguments, func(a Argument) bool { return a.Flag == argument.Flag })
	if i >= 0 && c.Arguments[i].Value != argument.Value {
		c.report(translate.Warning, translate.CodeOverridden, c.Arguments[i].Field,
			"the operator lets "+argument.Field+" override this; keep one of them")
	}
	c.Arguments, c.ReplacesGates = append(c.Arguments, argument), c.ReplacesGates || argument.Flag == gatesFlag
}
