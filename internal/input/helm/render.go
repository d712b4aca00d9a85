package helm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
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

// timeout ends a chart that loops. Real charts take a fraction of a second.
const timeout = 8 * time.Second

// Renderer renders charts.
type Renderer struct {
	// Wanted says which objects to keep.
	Wanted func(apiVersion, kind string) bool
	// Matters reports whether the text of a chart's files shows a provider.
	Matters func(files [][]byte) bool
	// Remote stands in for a dependency that is not in the repository.
	Remote func(manifest.Source) manifest.Output
}

// Render returns the objects of a chart with a source's values, and the charts
// that helm rendered, each with its own values.
func (r Renderer) Render(ctx context.Context, c *Chart, source manifest.Source) (out manifest.Output, rendered []manifest.Source) {
	values := manifest.Merge(source.Values...)
	rendered = r.addDependencies(&out, c, values, source)
	if !r.Matters(c.texts()) {
		return out, nil
	}
	printed, err := template(ctx, c, values, source)
	if err == nil {
		err = r.addObjects(&out, c, values, printed)
	}
	switch name := text.Name(c.Metadata.Text("name")); {
	case errors.Is(err, exec.ErrNotFound):
		out.Findings = append(out.Findings, manifest.Broken(source.At, "the chart %s is not checked, as there is no helm on the PATH; install Helm", name))
	case err != nil:
		out.Findings = append(out.Findings, manifest.Broken(source.At, "the chart %s is not checked, as it does not render: %s",
			name, text.Clip(withoutSecrets(err.Error(), source.Secrets), 300)))
	default:
		return out, rendered
	}
	return out, nil
}

// addDependencies adds the dependencies that helm will not get, and returns the charts that it will.
func (r Renderer) addDependencies(out *manifest.Output, c *Chart, given manifest.Document, source manifest.Source) []manifest.Source {
	if c.Dir != "" {
		out.Used = append(out.Used, c.Dir)
	}
	values := manifest.Merge(c.Values, given)
	local := []manifest.Source{{Chart: c.Metadata.Text("name"), Version: c.Metadata.Text("version"), Values: []manifest.Document{values}}}
	for _, d := range c.Dependencies {
		switch {
		case !d.enabled(values):
		case d.Chart != nil:
			local = append(local, r.addDependencies(out, d.Chart, values.Get(d.Key()), source)...)
		default:
			out.Add(r.Remote(manifest.Source{
				At: d.Entry, Chart: d.Entry.Text("name"), Version: d.Entry.Text("version"),
				Namespace: source.Namespace, Values: []manifest.Document{values.Get(d.Key())},
			}))
		}
	}
	return local
}

// texts returns what the chart and its subcharts render from.
func (c *Chart) texts() [][]byte {
	var texts [][]byte
	for key, f := range c.files {
		if top, _, _ := strings.Cut(key, "/"); Owns(top) && key != MetadataFile && key != "values.schema.json" {
			texts = append(texts, f.data)
		}
	}
	for _, d := range c.Dependencies {
		if d.Chart != nil {
			texts = append(texts, d.Chart.texts()...)
		}
	}
	return texts
}

// isReleaseName reports whether Helm takes a name for a release.
func isReleaseName(name string) bool {
	return len(name) <= 53 && len(validation.IsDNS1123Label(name)) == 0
}

// template runs `helm template` on a copy of the chart.
func template(ctx context.Context, c *Chart, values manifest.Document, source manifest.Source) ([]byte, error) {
	program, err := exec.LookPath("helm")
	if err != nil {
		return nil, err
	}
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
	cmd := exec.CommandContext(ctx, program, "template", names[slices.IndexFunc(names, isReleaseName)], "./chart",
		"--namespace="+cmp.Or(source.Namespace, noNamespace), "--values=-")
	if values.Exists() {
		cmd.Stdin = bytes.NewReader(yamledit.JSON(values.Node))
	}
	none := filepath.Join(dir, "none")
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	cmd.Env = append(os.Environ(), "HELM_PLUGINS="+none, "HELM_NO_PLUGINS=1", "KUBECONFIG="+none, "HELM_DEBUG=false")
	printed, err := cmd.Output()
	if ctx.Err() != nil {
		return nil, fmt.Errorf("helm was stopped after %s; look for a loop in the templates", timeout)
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
		case "values.schema.json", "Chart.lock", "requirements.lock", requirementsFile, "templates/NOTES.txt":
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

// addObjects reads what helm printed. It heads each document with the path of its template.
func (r Renderer) addObjects(out *manifest.Output, c *Chart, values manifest.Document, printed []byte) error {
	reader := yamledit.Reader{Wanted: r.Wanted}
	for _, part := range bytes.Split(append([]byte("\n"), printed...), []byte("\n---\n# Source: "))[1:] {
		source, content, _ := bytes.Cut(part, []byte("\n"))
		parsed, err := reader.Parse(string(source), content)
		if err != nil {
			return err
		}
		for _, object := range parsed.Objects {
			_, key, _ := strings.Cut(string(source), "/")
			node := object.Node
			if namespace := yamledit.Text(node, "metadata", "namespace"); namespace == noNamespace || namespace == "" {
				node = yamledit.Delete(node, "metadata", "namespace")
			}
			traced := manifest.Trace(node, c.origin(key, object.Kind, values))
			out.Objects = append(out.Objects, manifest.Object{Document: traced, APIVersion: object.APIVersion, Kind: object.Kind})
		}
	}
	return nil
}

// origin returns what went into an object of the template at a path.
func (c *Chart) origin(key, kind string, given manifest.Document) manifest.Origin {
	values := manifest.Merge(c.Values, given)
	for _, d := range c.Dependencies {
		if rest, ok := strings.CutPrefix(key, path.Join("charts", d.Key())+"/"); ok && d.Chart != nil {
			return d.Chart.origin(rest, kind, values.Get(d.Key()))
		}
	}
	f := c.files[key]
	start := yamledit.Position{File: cmp.Or(f.name, c.files[MetadataFile].name), Line: 1, Column: 1}
	if c.Dir == "" { // Nobody edits an archive, so only the values that it is given count.
		return manifest.Origin{Inputs: []manifest.Document{given}, Start: func() yamledit.Position { return start }}
	}
	if before, _, ok := bytes.Cut(f.data, []byte("kind: "+kind)); ok {
		start.Line += bytes.Count(before, []byte("\n"))
	}
	return manifest.Origin{
		Inputs: []manifest.Document{values, c.Metadata}, Template: string(f.data),
		Start: func() yamledit.Position { return start },
	}
}

// withoutSecrets takes the values of Secrets out of a message.
func withoutSecrets(message string, secrets []manifest.Document) string {
	for _, secret := range secrets {
		secret.Rewrite(func(value string) string {
			if len(value) > 3 {
				message = strings.ReplaceAll(message, value, "***")
			}
			return value
		})
	}
	return message
}
