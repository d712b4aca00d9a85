package input

import (
	"bytes"
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capiflags/capiflags/internal/input/helm"
	"github.com/capiflags/capiflags/internal/input/kustomize"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/sources"
	"github.com/capiflags/capiflags/internal/input/tree"
)

// indexObjects lets references find the objects of any file, whether or not the file is built.
func (l *loader) indexObjects(named []*unit) {
	found, add := l.found, l.found.objects.add
	for _, u := range named {
		add(u.given...)
	}
	for _, path := range found.files {
		add(l.file(path).objects...)
	}
	for _, dir := range found.kustomizations {
		for _, generated := range l.kustomization(dir).Generated(l.tree) {
			add(generated.Object)
		}
	}
	// k0rdent keeps its Release and ProviderTemplates among a chart's files.
	isManagement := func(ref Ref) bool { return ref.Kind == sources.ManagementKind }
	if slices.ContainsFunc(slices.Collect(maps.Keys(found.objects)), isManagement) {
		for _, path := range found.chartFiles {
			add(l.file(path).objects...)
		}
	}
}

// indexCharts returns [sources.Env.Charts]. The first of several copies of a chart wins.
func (l *loader) indexCharts() map[string]string {
	dirs := map[string]string{}
	for _, dir := range slices.Backward(l.found.charts) {
		metadata, _ := l.tree.Document(filepath.Join(dir, helm.MetadataFile))
		dirs[metadata.Text("name")+"@"+strings.ToLower(metadata.Text("version"))] = dir
	}
	return dirs
}

// lookup resolves the references of the objects of one build.
type lookup struct {
	*loader

	// from holds the real paths that the reference is made from, the most significant first.
	from []string
	// built holds the objects of the builds that led to this build, and last its own.
	built []objectIndex
	// asWritten leaves out what overlays make of the objects of other builds.
	asWritten bool
	// rivals, if set, collects the further forms that the objects from Find may have.
	rivals *[]form
}

// read calls an object's deployer.
func (l lookup) read(o manifest.Object) sources.Request {
	deployer := sources.DeployerOf(o)
	if deployer == nil {
		return sources.Request{}
	}
	path := l.pathOf(o.Document)
	l.from = append(slices.Clip(l.from), path)
	env := sources.Env{Repository: l, Registry: l.Registry, Dir: filepath.Dir(path), Charts: l.found.chartDirs}
	request := deployer.Read(o, env)
	if request.Refusal != nil {
		l.refuse(request.Refusal)
	}
	return request
}

// Find prefers an object that is deployed along with the referring object, and otherwise takes the nearest one.
func (l lookup) Find(kind, namespace, name string) (manifest.Object, bool) {
	forms := l.find(kind, namespace, name)
	if len(forms) == 0 {
		return manifest.Object{}, false
	}
	if l.rivals != nil {
		*l.rivals = append(*l.rivals, forms[1:]...)
	}
	return forms[0].Object, true
}

// find returns the form that a reference means, and then its rivals.
func (l lookup) find(kind, namespace, name string) []form {
	for _, index := range slices.Backward(l.built) {
		if found := index.find(kind, namespace, name); len(found) > 0 {
			return form{Object: *found[0]}.withUnknown()
		}
	}
	choices := l.choices(kind, namespace, name)
	within := nearestIn(choices, l.from)
	if l.asWritten {
		return choices[within].written()
	}
	written, renamed := choices[within].nearest(l.from), l.renamed(kind, namespace, name)
	switch renamedWithin := nearestIn(renamed.all, l.from); {
	case len(renamed.all) == 0:
		return written
	case len(choices) == 0 || len(renamedWithin) > len(within) || len(written) > 0 && written[0].isAbsent:
		return renamed.nearest(l.from)
	case len(renamedWithin) == len(within) && len(written) > 0:
		return append(written, renamed.nearest(l.from)...)
	default:
		return written
	}
}

// nearestIn returns the key of the path that is nearest to a reference, or else "".
func nearestIn[T any](byPath map[string]T, from []string) string {
	within := ""
	for _, start := range from {
		// Each path narrows down the candidates that the paths before it have left.
		for _, path := range ancestors(start) {
			if _, ok := byPath[path]; ok {
				if within == "" || tree.Within(path, within) {
					within = path
				}
				break
			}
		}
	}
	return within
}

// Declares also searches the folders that the user did not name.
func (l lookup) Declares(kind, namespace, name string) bool {
	return len(l.found.objects.find(kind, namespace, name)) > 0 || len(l.unsearched().find(kind, namespace, name)) > 0
}

// indexUnsearched returns what deployers may refer to in the repository's files that the scan did not read, charts'
// templates included, and the Secrets that a controller creates.
func (l *loader) indexUnsearched() objectIndex {
	index, searched := objectIndex{}, sets.New(l.found.files...)
	holdsValues := func(_, kind string) bool {
		return slices.Contains(deployerKinds, kind) || secretMaker.MatchString("kind: "+kind)
	}
	l.tree.Walk([]string{l.tree.Root}, tree.Visitor{
		Fail: func(string, error) {},
		Visit: func(dir string, entry tree.Entry) bool {
			switch {
			case entry.IsDir && l.isChart(entry.Path):
				for _, template := range l.tree.Glob(entry.Path, "templates/**/*.{yaml,yml}") {
					data, _ := l.tree.Read(template) // An unreadable file declares nothing.
					index.add(guessHolders(l.tree.Name(template), data)...)
				}
			case entry.IsDir:
				return true
			case slices.Contains(kustomize.FileNames, entry.Name) && l.kustomization(dir) != nil:
				for _, generated := range l.kustomization(dir).Generated(l.tree) {
					index.add(generated.Object)
				}
			case tree.IsManifest(entry.Name):
				data, _ := l.tree.Read(entry.Path) // An unreadable file declares nothing.
				if !searched.Has(entry.Path) || secretMaker.Match(data) || l.file(entry.Path).err != nil {
					objects, err := l.tree.Parse(entry.Path, data, holdsValues)
					if err != nil {
						objects = guessHolders(l.tree.Name(entry.Path), data)
					}
					index.add(objects...)
					index.add(createdSecrets(objects)...)
				}
			}
			return false
		},
	})
	return index
}

// holderName matches a ConfigMap or a Secret, and the first name after its kind.
var holderName = regexp.MustCompile(`(?ms)^kind: *(ConfigMap|Secret)\b.*?\bname: *["']?([\w.-]+)`)

// guessHolders returns an empty object for each ConfigMap and Secret that a file which is not valid YAML seems to hold.
func guessHolders(file string, data []byte) (objects []manifest.Object) {
	if !bytes.Contains(data, []byte("ConfigMap")) && !bytes.Contains(data, []byte("Secret")) {
		return nil // The expression is slow.
	}
	for _, match := range holderName.FindAllSubmatch(data, -1) {
		d := manifest.Assemble(nil, manifest.At(nil, startOf(file))).WithText(string(match[2]), "metadata", "name")
		objects = append(objects, manifest.Object{Document: d, Kind: string(match[1])})
	}
	return objects
}

// secretMaker matches a kind from which a controller creates Secrets, such as ExternalSecret or SealedSecret.
var secretMaker = regexp.MustCompile(`kind"?: *"?(?:\w+Secret|OnePasswordItem)\b`)

// createdSecrets returns an empty Secret for each Secret that a controller creates from one of the objects.
func createdSecrets(objects []manifest.Object) (secrets []manifest.Object) {
	for _, o := range objects {
		if !secretMaker.MatchString("kind: " + o.Kind) {
			continue
		}
		spec := o.Get("spec")
		names := []string{cmp.Or(spec.Text("target", "name"), spec.Text("externalSecretSpec", "target", "name"),
			spec.Text("destination", "name"), o.Name())}
		for _, template := range spec.Items("secretTemplates") {
			names = append(names, template.Text("name"))
		}
		for _, name := range names {
			d := o.Pick("metadata").WithText(name, "metadata", "name")
			secrets = append(secrets, manifest.Object{Document: d, Kind: "Secret"})
		}
	}
	return secrets
}

// Paths resolves a pattern against dir. With no dir, it tries each folder from
// the root down to the referring file, since the Git checkout that the pattern
// means may lie below the root.
func (l lookup) Paths(dir, pattern string) []string {
	if dir != "" {
		return l.tree.Glob(dir, pattern)
	}
	folders := []string{l.tree.Root}
	for _, from := range l.from {
		parents := filter(ancestors(filepath.Dir(from)), l.tree.Contains)
		slices.Reverse(parents)
		folders = append(folders, parents...)
	}
	for _, folder := range unique(folders) {
		if found := l.tree.Glob(folder, pattern); len(found) > 0 {
			return found
		}
	}
	return nil
}

func (l lookup) Read(path string) ([]byte, error) { return l.tree.Read(path) }

func (l lookup) Document(path string) (manifest.Document, error) { return l.tree.Document(path) }

func (l lookup) Values(path string) (manifest.Document, error) {
	values := l.parsedValues.get(path, func() (p parsed[manifest.Document]) {
		var data []byte
		if data, p.err = l.tree.Read(path); p.err == nil {
			p.value, p.err = manifest.ParseValues(l.tree.Name(path), data)
		}
		return p
	})
	return values.value, values.err
}

func (l lookup) IsDir(path string) bool { return tree.IsDir(path) }

func (l lookup) FromTop(path string) string {
	relative, _ := filepath.Rel(l.tree.Root, path) // Both are absolute.
	return filepath.ToSlash(relative)
}
