package input

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// ConfigFile is the name of the optional file at a repository's root.
const ConfigFile = ".capiflags.yaml"

// config is the content of [ConfigFile].
type config struct {
	settings

	Exclude  []string        `json:"exclude"`
	Clusters []clusterConfig `json:"clusters"`
	Accept   []acceptance    `json:"accept"`

	// document gives the entries' positions.
	document manifest.Document
	// clusterPaths and acceptedPaths give the indexes of the entries of Clusters and Accept that cover a file.
	clusterPaths, acceptedPaths tree.Globs
}

// in returns the configuration with its paths indexed for a repository.
func (c config) in(t *tree.Tree) config {
	c.clusterPaths, c.acceptedPaths = t.NewGlobs(), t.NewGlobs()
	for i, cluster := range c.Clusters {
		for _, glob := range cluster.Paths {
			c.clusterPaths.Add(i, glob)
		}
	}
	for i, entry := range c.Accept {
		c.acceptedPaths.Add(i, entry.Path)
	}
	return c
}

type clusterConfig struct {
	settings

	Name  string   `json:"name"`
	Paths []string `json:"paths"`
}

// settings are what a user may say of a cluster. Where they are unset, the files decide.
type settings struct {
	OperatorVersion yamledit.Scalar `json:"operatorVersion"`
	// StockOperator says whether the cluster runs without capiflags-manager.
	StockOperator *bool `json:"stockOperator"`
}

// or returns the settings, and takes the unset fields from other.
func (s settings) or(other settings) settings {
	return settings{cmp.Or(s.OperatorVersion, other.OperatorVersion), cmp.Or(s.StockOperator, other.StockOperator)}
}

// operator returns the version, which has been checked, or zero.
func (s settings) operator() operator.Version {
	version, _ := operator.ParseVersion(string(s.OperatorVersion))
	return version
}

// manager returns what the user says of capiflags-manager.
func (s settings) manager() planner.Presence {
	switch {
	case s.StockOperator == nil:
		return planner.ManagerUnknown
	case *s.StockOperator:
		return planner.ManagerAbsent
	default:
		return planner.ManagerPresent
	}
}

// readConfig reads the root's configuration. A mistake in it ends the run,
// since going on would not check what the user meant.
func readConfig(t *tree.Tree) (c config, _ error) {
	file := t.Has(t.Root, tree.ConfigFiles...)
	if file == "" {
		return c, nil
	}
	d, err := t.Document(file)
	if err != nil || !d.Exists() {
		return c, err
	}
	var errs []error
	fail := func(at manifest.Document, message string) {
		errs = append(errs, &yamledit.Error{Position: at.Position(), Message: message})
	}
	for _, problem := range yamledit.Decode(d.Node, &c) {
		if at := d; problem.Fault != yamledit.Loose {
			at.Node = problem.Node
			fail(at, cmp.Or(problem.Field, "the file")+": "+problem.Message)
		}
	}
	c.document = d
	for _, entry := range d.Items("accept") {
		if entry.Text("code") == "" || entry.Text("path") == "" {
			fail(entry, "accept: each entry needs a code and a path")
		} else if err := checkGlob(entry.Text("path")); err != nil {
			fail(entry.Get("path"), err.Error())
		}
	}
	names := map[string]bool{}
	for _, entry := range append(d.Items("clusters"), d) {
		if version := entry.Get("operatorVersion"); version.Exists() {
			if _, err := operator.ParseVersion(version.Text()); err != nil {
				fail(version, "operatorVersion: "+err.Error())
			}
		}
		for _, glob := range slices.Concat(entry.Items("exclude"), entry.Items("paths")) {
			if err := checkGlob(glob.Text()); err != nil {
				fail(glob, err.Error())
			}
		}
		switch name := entry.Text("name"); {
		case entry.Node == d.Node:
		case name == "" || len(entry.Items("paths")) == 0:
			fail(entry, "clusters: each needs a name and paths")
		case names[name]:
			fail(entry, fmt.Sprintf("clusters: %s is given twice; list all its paths in one entry", text.Quote(name)))
		default:
			names[name] = true
		}
	}
	return c.in(t), errors.Join(errs...)
}

// unusedPaths returns a warning for each path of the configuration that matches no file. An exclusion that applies at
// any depth is left alone, since it often names generated files that only some checkouts have.
func (c config) unusedPaths(t *tree.Tree) (findings []Finding) {
	globs := filter(c.document.Items("exclude"), func(glob manifest.Document) bool {
		return strings.Contains(strings.TrimRight(glob.Text(), "/"), "/") && !strings.HasPrefix(glob.Text(), "**/")
	})
	for _, cluster := range c.document.Items("clusters") {
		globs = append(globs, cluster.Items("paths")...)
	}
	for _, glob := range globs {
		if !t.MatchesAny(glob.Text()) {
			findings = append(findings, unusedEntry(glob, text.Quote(glob.Text())+
				" matches no file or folder; write the path from the repository's root, or remove it"))
		}
	}
	return findings
}

func unusedEntry(at manifest.Document, message string) Finding {
	return Finding{
		Finding: translate.Finding{Severity: translate.Warning, Code: translate.CodeUnusedEntry, Message: message},
		Place:   Place{Position: at.Position()},
	}
}

func checkGlob(glob string) error {
	if glob == "" || !doublestar.ValidatePattern(glob) {
		return fmt.Errorf("%s is no glob; write a path from the root, with *, ** or ? as needed", text.Quote(glob))
	}
	return nil
}

// clustersOf returns the configured clusters that list a path, or one of its parent folders.
func (l *loader) clustersOf(file string) (clusters []clusterConfig) {
	for _, i := range l.config.clusterPaths.Covering(file) {
		clusters = append(clusters, l.config.Clusters[i])
	}
	return clusters
}
