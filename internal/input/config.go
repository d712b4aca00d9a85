package input

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// ConfigFile is the name of the optional file at a repository's root.
const ConfigFile = ".capiflags.yaml"

// config is the content of [ConfigFile].
type config struct {
	settings

	Exclude  []string        `json:"exclude"`
	Clusters []clusterConfig `json:"clusters"`
}

type clusterConfig struct {
	settings

	Name  string   `json:"name"`
	Paths []string `json:"paths"`
}

// settings are what a user may say of a cluster. Where they are unset, the files decide.
type settings struct {
	OperatorVersion yamledit.Scalar `json:"operatorVersion"`
	// StockOperator says whether nothing translates the arguments.
	StockOperator *bool `json:"stockOperator"`
}

// or returns the settings, with those of another where they are unset.
func (s settings) or(other settings) settings {
	return settings{cmp.Or(s.OperatorVersion, other.OperatorVersion), cmp.Or(s.StockOperator, other.StockOperator)}
}

// operator returns the version, which has been checked, or zero.
func (s settings) operator() operator.Version {
	version, _ := operator.ParseVersion(string(s.OperatorVersion))
	return version
}

// readConfig reads the root's configuration. A mistake in it ends the run,
// since going on would check something else than was meant.
func readConfig(t *tree.Tree) (config, error) {
	var c config
	file := t.Has(t.Root, ConfigFile, ".capiflags.yml")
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
	var names []string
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
		case slices.Contains(names, name):
			fail(entry, fmt.Sprintf("clusters: %s is given twice; list all its paths in one entry", text.Quote(name)))
		default:
			names = append(names, name)
		}
	}
	return c, errors.Join(errs...)
}

func checkGlob(glob string) error {
	if _, err := path.Match(glob, ""); err != nil || glob == "" {
		return fmt.Errorf("%s is no glob; write a path from the root, with *, ** or ? as needed", text.Quote(glob))
	}
	return nil
}

// clustersOf returns the indexes of the clusters that list a path, or a folder above it.
func (c config) clustersOf(t *tree.Tree, file string) []int {
	var indexes []int
	for i, entry := range c.Clusters {
		for at := file; tree.Within(at, t.Root) && at != filepath.Dir(at); at = filepath.Dir(at) {
			if slices.ContainsFunc(entry.Paths, func(glob string) bool { return t.Match(glob, at) }) {
				indexes = append(indexes, i)
				break
			}
		}
	}
	return indexes
}
