package upgrade

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/workload"
)

// pin says where a provider's version is written.
type pin struct {
	slot    planner.Slot
	subject translate.Subject
	place   input.Place
	// limit is the highest version that Turtles allows, if there is one.
	limit string
	// fields hold the version in the built objects, and spots in the files.
	fields []field
	spots  []spot
	// byHand says why the spots cannot be edited, and reminder what else a new version needs.
	byHand, reminder string
	// isVendored says that the version is in a copy of the release's components, which an upgrade replaces whole.
	isVendored bool
}

// field is a scalar of an object that holds a version, by itself or in a URL or an image.
type field struct {
	object planner.Ref
	path   []string
}

// String returns the field as findings name it.
func (f field) String() string {
	var name strings.Builder
	for _, step := range f.path {
		if _, err := strconv.Atoi(step); err == nil {
			name.WriteString("[" + step + "]")
		} else {
			name.WriteString("." + step)
		}
	}
	return name.String()[1:]
}

func (f field) isImage() bool { return strings.HasPrefix(f.path[len(f.path)-1], "image") }

func placeOf(set *input.Set, object planner.Ref, field string) input.Place {
	return set.Locate(planner.Finding{Finding: translate.Finding{Field: field}, Object: object}).Place
}

// newProvider describes a member of a cluster.
func (c *cluster) newProvider(slot planner.Slot) *Provider {
	m := c.plan.Versions.Members[slot.Member]
	i := &Provider{Cluster: c.stored.Name, Namespace: m.Object.Namespace, Provider: m.Provider, Version: m.Version}
	i.slot, i.subject, i.place = slot, m.Object.Subject, placeOf(c.stored, m.Object, m.Field)
	i.VersionUnknown = c.hidesVersion(m)
	if i.LeftAlone = c.whyLeftAlone(m); i.LeftAlone != "" {
		return i
	}
	if m.OwnComponents {
		i.reminder = "its components do not come from upstream; make sure that their source has %s"
	}
	for _, t := range targetsOf(c.plan, i) {
		c.addFields(i, t)
	}
	for _, f := range i.fields {
		at := placeOf(c.stored, f.object, f.String()).Position
		spots := c.files.findVersion(at, i.Version, m.Object.Name)
		if len(spots) == 0 && i.byHand == "" {
			i.byHand, i.place.Position = "the version is not written here as plain text", at
		}
		if i.spots = append(i.spots, spots...); f.isImage() {
			image := c.stored.Object(f.object.Subject, f.object.Index).Text(f.path...)
			i.spots = append(i.spots, c.files.findNewTag(at.File, image, i.Version)...)
		}
	}
	i.settle()
	return i
}

// settle gives the pin the place of its first spot, or of a spot that must not be edited.
func (p *pin) settle() {
	if len(p.spots) == 0 {
		p.byHand = cmp.Or(p.byHand, "no file of the input holds the version as plain text")
	}
	isCRD := func(line string) bool { return strings.HasPrefix(line, "kind: CustomResourceDefinition") }
	isInComponents := func(s spot) bool {
		return strings.Contains(s.before(), "image:") && slices.ContainsFunc(s.file.lines, isCRD)
	}
	if p.isVendored = slices.ContainsFunc(p.spots, isInComponents); p.isVendored {
		p.byHand = "this file is a copy of a release's components, so replace the whole file"
	}
	if p.byHand != "" {
		return
	}
	s := p.spots[max(0, slices.IndexFunc(p.spots, isLocked))]
	p.place.Position, p.byHand = s.position(), lockReasons[s.file.lock]
}

var lockReasons = map[input.Lock]string{
	input.Signed:   "SOPS has signed this file",
	input.Excluded: "this file is excluded",
	input.Unnamed:  "this file is outside the named paths",
}

// hidesVersion reports whether a member has a version that the files do not give, such as a command's output.
func (c *cluster) hidesVersion(m planner.Member) bool {
	if m.Version != "" || m.Object.Subject != translate.SubjectResource {
		return false
	}
	r, command := c.stored.Resources[m.Object.Index], c.stored.Object(m.Object.Subject, m.Object.Index).Command
	return r.Spec.Version != r.PinnedVersion() || command != nil && command.HidesVersion
}

func (c *cluster) whyLeftAlone(m planner.Member) string {
	newest := c.stored.Registry.With(c.stored.FlagSets...).Newest(m.Provider, "")
	switch release := imageref.CoreVersion(m.Version); {
	case c.hidesVersion(m):
		return "the files do not say which version is installed"
	case release == "":
		return "no version is pinned"
	case newest == "":
		return "the catalog does not have this provider"
	case m.Provider == catalog.CoreProvider && semver.Major(release) != semver.Major(newest):
		return "the version is not one of upstream's"
	case m.Object.Subject != translate.SubjectResource:
		return ""
	}
	written := c.stored.Object(m.Object.Subject, m.Object.Index).Text("spec", "version")
	if imageref.WithV(written) != imageref.WithV(c.stored.Resources[m.Object.Index].Spec.Version) {
		return "Turtles picks the version"
	}
	if imageref.CoreVersion(written) == "" {
		return "only the image is pinned, and not the components"
	}
	return ""
}

// targetsOf returns the targets of a plan that belong to an installation.
func targetsOf(plan planner.Result, i *Provider) (targets []*planner.Target) {
	for k := range plan.Targets {
		if t := &plan.Targets[k]; i.owns(t.Plan.Provider, t.Object) {
			targets = append(targets, t)
		}
	}
	return targets
}

func (i *Provider) owns(provider string, object planner.Ref) bool {
	return planner.Member{Provider: i.Provider, Object: planner.Ref{Namespace: i.Namespace}}.Owns(provider, object)
}

// addField adds a field of an object if it holds the provider's version, and reports whether it does.
func (c *cluster) addField(i *Provider, subject translate.Subject, index int, path ...string) bool {
	f := field{planner.Ref{Subject: subject, Index: index}, path}
	holds := versionToken(i.Version).MatchString(c.stored.Object(subject, index).Text(path...))
	isSame := func(other field) bool { return other.object == f.object && slices.Equal(other.path, path) }
	if holds && !slices.ContainsFunc(i.fields, isSame) {
		i.fields = append(i.fields, f)
	}
	return holds
}

// addFields adds the fields of a target's objects that hold the provider's version.
func (c *cluster) addFields(i *Provider, t *planner.Target) {
	manager := t.Request.Manager
	container := manager.Workload.Containers[manager.Container]
	if t.Resource >= 0 {
		c.addResourceFields(i, t.Resource, container.Name)
	}
	if t.HasDeployment() {
		image := workload.ContainersPath(strconv.Itoa(manager.Container), "image")
		releaseURL := []string{"metadata", "annotations", manifest.PlaceholderAnnotation}
		hasURL := c.addField(i, t.Object.Subject, t.Object.Index, releaseURL...)
		if c.addField(i, t.Object.Subject, t.Object.Index, image...) && !hasURL {
			i.reminder = onlyImage
		}
	}
	if t.Tuning >= 0 {
		c.addField(i, translate.SubjectTuning, t.Tuning, "spec", "version")
	}
	switch _, tag := imageref.Split(container.Image); {
	case container.Image == "" || i.byHand != "" || t.Object.Subject == translate.SubjectTuning:
	case strings.Contains(container.Image, "@"):
		i.byHand = "the image is pinned by a digest, which must change too"
	case imageref.WithV(tag) != i.Version:
		i.byHand = fmt.Sprintf("the image has another tag, %s, which must change too", text.Quote(tag))
	case !slices.ContainsFunc(i.fields, field.isImage):
		i.byHand = "a patch sets the image, which must change too"
	}
}

const onlyImage = "only the image changes; take the CRDs, the RBAC rules and the webhooks from the components of %s"

func (c *cluster) addResourceFields(i *Provider, index int, manager string) {
	spec := c.stored.Resources[index].Spec
	paths := [][]string{{"spec", "version"}, {"spec", "fetchConfig", "url"}, {"spec", "fetchConfig", "oci"}}
	for k, container := range spec.Deployment.Containers {
		if container.Name == manager {
			paths = append(paths, []string{"spec", "deployment", "containers", strconv.Itoa(k), "imageUrl"})
		}
	}
	for _, path := range paths {
		c.addField(i, translate.SubjectResource, index, path...)
	}
	if spec.FetchConfig.Selector != nil {
		i.byHand = "the operator needs a ConfigMap with the new release's components"
	}
	i.limit = imageref.WithV(c.stored.TurtlesPin(index))
}

// newOperator describes a cluster's operator. It returns nil if no step can raise the operator.
func (c *cluster) newOperator(index int) *Provider {
	version, source := string(c.plan.Versions.Operator), c.stored.OperatorSource
	if version == "" || len(c.providers) == 0 || c.stored.RunsTurtles() {
		return nil
	}
	i := &Provider{Cluster: c.stored.Name, Provider: manifest.OperatorName, Version: version}
	i.slot, i.subject = planner.Slot{Cluster: index, Member: planner.OperatorSlot}, translate.SubjectResource
	if i.place = c.providers[0].place; !source.Exists() {
		i.byHand = "its version comes from --operator-version or " + input.ConfigFile
		return i
	}
	i.place = input.NewPlace(source.Position(), input.Ref{})
	for _, container := range source.Items(workload.ContainersPath()...) {
		if strings.Contains(container.Text("image"), manifest.OperatorName) {
			i.place = input.NewPlace(container.Get("image").Position(), input.Ref{})
			i.reminder = onlyImage
		}
	}
	i.spots = c.files.findOperator(i.place.Position, version)
	i.settle()
	dir, name := filepath.Split(i.place.File)
	if name == "Chart.yaml" && len(c.files.open(dir+"Chart.lock").lines) > 0 {
		i.reminder = "Chart.lock must have %s too; run `helm dependency update`"
	}
	return i
}

// pins returns the versions that may move. Providers that share a spot share a pin.
func (p *Plan) pins() (pins []planner.Pin) {
	var groups [][]*Provider
	for _, i := range p.Providers {
		if i.LeftAlone != "" {
			continue
		}
		group := []*Provider{i}
		groups = slices.DeleteFunc(groups, func(others []*Provider) bool {
			isTied := slices.ContainsFunc(others, i.sharesSpot)
			if isTied {
				group = append(others, group...)
			}
			return isTied
		})
		groups = append(groups, group)
	}
	for _, group := range groups {
		var pin planner.Pin
		for _, i := range group {
			pin.Slots = append(pin.Slots, i.slot)
			if i.limit != "" && (pin.Limit == "" || planner.Precedes(i.limit, pin.Limit)) {
				pin.Limit = i.limit
			}
		}
		pins = append(pins, pin)
	}
	return pins
}

func (i *Provider) sharesSpot(other *Provider) bool {
	return i.isOperator() == other.isOperator() &&
		slices.ContainsFunc(i.spots, func(s spot) bool { return slices.Contains(other.spots, s) })
}

func (p *pin) isOperator() bool { return p.slot.Member == planner.OperatorSlot }
