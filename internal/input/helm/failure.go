package helm

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/yamledit"
)

var errorKinds = []manifest.ErrorKind{
	{Contains: "YAML parse error", Description: "a template's output is not valid YAML"},
	{Contains: "parse error", Description: "a template has a syntax error"},
	{Contains: "execution error", Description: "a template calls fail, or lacks a required value"},
	{Contains: "executing ", Description: "a template cannot be evaluated with these values"},
}

// templatePlace matches a template's path below its top chart, and a line, as Helm's errors give them.
var templatePlace = regexp.MustCompile(`/((?:charts/[^\s/]+/)*templates/[^\s:)"]+)(?::(\d+))?`)

// explain returns why the chart does not render. It quotes the error unless the build had a Secret among its inputs.
func (c *Chart) explain(err error, values manifest.Document, source manifest.Source) string {
	// A template can read any file. Markdown is skipped, because its examples and badges look like Secrets and tokens.
	inputs := c.contents(func(key string) bool { return path.Ext(key) != ".md" })
	if values.Exists() {
		inputs = append(inputs, yamledit.JSON(values.Node))
	}
	if !source.FromSecret && !manifest.ShowsSecret(inputs...) {
		return text.Clip(err.Error(), 300) + "; correct the chart or its values, or exclude the chart"
	}
	description := manifest.Describe(err, errorKinds, "Helm refuses the chart or its values")
	if match := templatePlace.FindStringSubmatch(err.Error()); match != nil {
		// The place is given only if the chart really has it, so none of the error's own text is repeated.
		if _, f, _ := c.owner(match[1], values); f.name != "" {
			place := f.name
			if line, err := strconv.Atoi(match[2]); err == nil && line <= bytes.Count(f.data, []byte("\n"))+1 {
				place = fmt.Sprintf("%s:%d", place, line)
			}
			description += " (" + place + ")"
		}
	}
	return manifest.Withhold(description, "helm template")
}

// contents returns the content of the selected files of the chart and its subcharts.
func (c *Chart) contents(selected func(key string) bool) [][]byte {
	var all [][]byte
	for key, f := range c.files {
		if selected(key) {
			all = append(all, f.data)
		}
	}
	for _, d := range c.Dependencies {
		if d.Chart != nil {
			all = append(all, d.Chart.contents(selected)...)
		}
	}
	return all
}

// owner returns the chart or subchart that holds the file at a path as Helm names it, the file, and the part of the
// given values that the owner receives. The file has no name if it does not exist.
func (c *Chart) owner(key string, given manifest.Document) (*Chart, file, manifest.Document) {
	for _, d := range c.Dependencies {
		if rest, ok := strings.CutPrefix(key, path.Join("charts", d.Key())+"/"); ok && d.Chart != nil {
			return d.Chart.owner(rest, manifest.Merge(c.Values, given).Get(d.Key()))
		}
	}
	return c, c.files[key], given
}
