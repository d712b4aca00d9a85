package helm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/semver"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// timeout ends a chart that loops. Real charts take under a second, so even a busy machine stays far below it.
const timeout = 45 * time.Second

var errStopped = fmt.Errorf("helm was stopped after %s; look for a loop in the templates", timeout)

// Renderer renders charts.
type Renderer struct {
	// Wanted says which objects to keep.
	Wanted func(apiVersion, kind string) bool
	// Matters reports whether the text of a chart's files mentions a provider.
	Matters func(files [][]byte) bool
	// Declares reports whether a text, which may be a template, writes out a provider or a tuning.
	Declares func(text []byte) bool
	// HasImage reports whether values name a provider's image.
	HasImage func(values manifest.Document) bool
	// IsModelled reports whether Remote knows the chart with this name.
	IsModelled func(chart string) bool
	// Remote stands in for a dependency that is not in the repository.
	Remote func(manifest.Source) manifest.Output
}

// Render returns the objects of a chart with a source's values, and the charts
// that helm rendered, each with its own values.
func (r Renderer) Render(ctx context.Context, c *Chart, source manifest.Source) (manifest.Output, []manifest.Source) {
	var out manifest.Output
	values := manifest.Merge(source.Values...)
	rendered := r.addDependencies(&out, c, source.Values, source.Namespace)
	if !r.Matters(c.inputs()) {
		return out, nil
	}
	printed, err := template(ctx, c, values, source)
	if err == nil {
		err = r.addObjects(&out, c, source, printed)
	}
	var reason string
	switch {
	case err == nil:
		return out, rendered
	case errors.Is(err, exec.ErrNotFound):
		reason = "there is no helm on the PATH; install Helm"
	case errors.Is(err, errStopped):
		reason = err.Error()
	default:
		reason = "it does not render: " + c.explain(err, values, source)
	}
	name := text.Name(c.Metadata.Text("name"))
	finding := manifest.Broken(source.At, "the chart %s is not checked, as %s", name, reason)
	finding.OfMachine = isMachineFault(err)
	out.Findings = append(out.Findings, finding)
	return out, nil
}

// addDependencies adds the stand-ins for remote dependencies to out, and returns the charts that helm will render.
func (r Renderer) addDependencies(
	out *manifest.Output, c *Chart, given []manifest.Document, namespace string,
) []manifest.Source {
	if c.Dir != "" {
		out.Used = append(out.Used, c.Dir)
	}
	layers := append([]manifest.Document{c.Values}, given...)
	values := manifest.Merge(layers...)
	local := []manifest.Source{{Chart: c.Metadata.Text("name"), Version: c.Metadata.Text("version"), Values: layers}}
	for _, d := range c.Dependencies {
		switch own := manifest.ValuesUnder(d.Key(), layers); {
		case !d.enabled(values):
		case d.Chart != nil:
			local = append(local, r.addDependencies(out, d.Chart, own, namespace)...)
		default:
			out.Add(r.Remote(manifest.Source{
				At: d.Entry, Chart: d.Entry.Text("name"), Version: d.Entry.Text("version"),
				Namespace: namespace, Values: own,
			}))
		}
	}
	return local
}

// isReleaseName reports whether Helm accepts a name for a release.
func isReleaseName(name string) bool {
	return len(name) <= 53 && len(validation.IsDNS1123Label(name)) == 0
}

// template runs `helm template` on a copy of the chart.
func template(ctx context.Context, c *Chart, values manifest.Document, source manifest.Source) ([]byte, error) {
	dir, err := os.MkdirTemp("", "capiflags-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := c.write(filepath.Join(dir, "chart")); err != nil {
		return nil, err
	}

	names := []string{source.Name, c.Metadata.Text("name"), "release"}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	// The values go through a pipe, since some may be a Secret's.
	cmd := exec.CommandContext(ctx, "helm", "template", names[slices.IndexFunc(names, isReleaseName)], "./chart",
		"--namespace="+cmp.Or(source.Namespace, noNamespace), "--values=-",
		"--api-versions="+strings.Join(apiVersions(source), ","))
	if values.Exists() {
		cmd.Stdin = bytes.NewReader(yamledit.JSON(values.Node))
	}
	none := filepath.Join(dir, "none")
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	cmd.Env = append(os.Environ(), "HELM_PLUGINS="+none, "HELM_NO_PLUGINS=1", "KUBECONFIG="+none, "HELM_DEBUG=false")
	printed, err := cmd.Output()
	if ctx.Err() != nil {
		return nil, errStopped
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		message := string(exit.Stderr)
		if _, after, ok := strings.Cut(message, "Error: "); ok {
			message, _, _ = strings.Cut(after, "\n\nUse --debug")
		}
		return nil, errors.New(cmp.Or(strings.Join(strings.Fields(message), " "), exit.Error()))
	}
	return printed, err
}

// noNamespace is the release's namespace when nothing says where it is installed.
const noNamespace = "release-namespace"

// write copies the chart. It leaves out the schema, whose references Helm would
// fetch, and the dependencies that are not there.
func (c *Chart) write(dir string) error {
	metadata := yamledit.Delete(yamledit.Delete(c.Metadata.Node, "kubeVersion"), "dependencies")
	// A pipeline may fill the version in when it packages the chart.
	if !semver.IsValid("v" + strings.TrimPrefix(c.Metadata.Text("version"), "v")) {
		metadata = yamledit.Set(metadata, yamledit.String("0.0.0"), "version")
	}
	entries, written := yamledit.Append(nil), map[*Chart]bool{}
	for i, d := range c.Dependencies {
		if d.Chart == nil {
			continue
		}
		if d.Entry.Exists() {
			entries = yamledit.Append(entries, yamledit.Set(d.Entry.Node, yamledit.String(">=0.0.0-0"), "version"))
		}
		if !written[d.Chart] {
			written[d.Chart] = true
			if err := d.Chart.write(filepath.Join(dir, "charts", fmt.Sprint(i))); err != nil {
				return err
			}
		}
	}
	metadata = yamledit.Set(yamledit.Set(metadata, entries, "dependencies"), yamledit.String("v2"), "apiVersion")
	for key, f := range c.files {
		switch key {
		case "values.schema.json", "Chart.lock", "requirements.lock", requirementsFile, "templates/NOTES.txt",
			".helmignore":
			continue
		case MetadataFile:
			f.data = yamledit.JSON(metadata)
		}
		target := filepath.Join(dir, filepath.FromSlash(key))
		if !filepath.IsLocal(filepath.FromSlash(key)) {
			continue
		}
		if err := cmp.Or(os.MkdirAll(filepath.Dir(target), 0o700), os.WriteFile(target, f.data, 0o600)); err != nil {
			return err
		}
	}
	return nil
}

// addObjects reads what helm printed. Helm starts each document with the path of its template.
func (r Renderer) addObjects(out *manifest.Output, c *Chart, from manifest.Source, printed []byte) error {
	reader := yamledit.Reader{Wanted: r.Wanted}
	values := manifest.Merge(from.Values...)
	byTemplate := map[string][]byte{}
	for _, part := range bytes.Split(append([]byte("\n"), printed...), []byte("\n---\n# Source: "))[1:] {
		source, content, _ := bytes.Cut(part, []byte("\n"))
		parsed, err := reader.Parse(string(source), content)
		if err != nil {
			return err
		}
		_, key, _ := strings.Cut(string(source), "/")
		byTemplate[key] = append(append(byTemplate[key], "\n---\n"...), content...)
		for _, object := range parsed.Objects {
			node := object.Node
			namespace := yamledit.Text(node, "metadata", "namespace")
			if namespace == noNamespace || namespace == "" {
				node = yamledit.Delete(node, "metadata", "namespace")
			}
			traced := manifest.Trace(node, c.origin(key, object.Kind, yamledit.Text(node, "metadata", "name"), values))
			built := manifest.Object{Document: traced, APIVersion: object.APIVersion, Kind: object.Kind}
			out.Objects = append(out.Objects, built)
		}
	}
	out.Findings = append(out.Findings, r.behindCluster(c, values, "", apiVersions(from), byTemplate)...)
	return nil
}

// origin returns the inputs of an object that was rendered from the template at a path.
func (c *Chart) origin(key, kind, name string, given manifest.Document) manifest.Origin {
	c, f, given := c.owner(key, given)
	start := yamledit.Position{File: cmp.Or(f.name, c.files[MetadataFile].name), Line: 1, Column: 1}
	origin := manifest.Origin{Inputs: []manifest.Document{given}, Start: func() yamledit.Position { return start }}
	if c.Dir != "" { // Nobody edits an archive, so for an archive only the given values count.
		origin.Inputs = []manifest.Document{manifest.Merge(c.Values, given), c.Metadata}
		origin.Template = string(f.data)
		// A template may hold several objects of one kind, so the document with the object's name goes first.
		documents := strings.SplitAfter(origin.Template, "\n---")
		skipped := strings.Join(documents[:max(0, slices.IndexFunc(documents, func(d string) bool {
			d = strings.ReplaceAll(d, "\r\n", "\n")
			return strings.Contains(d, "\nkind: "+kind) && strings.Contains(d, "\n  name: "+name+"\n")
		}))], "")
		if before, _, ok := strings.Cut(origin.Template[len(skipped):], "kind: "+kind); ok {
			start.Line += strings.Count(skipped+before, "\n")
		}
	}
	return origin
}
