// Package image learns a complete flag set by running the program.
//
// The first round makes the program print its usage. The second round tries each name that the usage may hide.
// Every command line contains a flag that no program has, so the program exits in its parser and never starts.
//
// This package starts no processes: the command and the manager each provide a [Runner].
package image

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/learn/help"
	"github.com/capiflags/capiflags/internal/translate"
)

// MaxOutput is the most that one run may print. Real usage text has about 15 KiB.
const MaxOutput = 256 << 10

// ErrTooMuchOutput is for a [Runner] to return when a run prints more than [MaxOutput].
var ErrTooMuchOutput = fmt.Errorf("the program printed more than %d KiB, too much for usage text", MaxOutput>>10)

// Runner runs the program once with each list of arguments. It returns what
// each run printed on both streams, whatever its exit code.
type Runner func(ctx context.Context, runs [][]string) (outputs []string, err error)

// OutputError means that the program did not respond as a flag parser would.
type OutputError struct {
	Message string
	// Output is what the program printed. It is untrusted, so Error omits it.
	Output string
}

func (e *OutputError) Error() string { return e.Message }

// Request identifies the release to learn.
type Request struct {
	Catalog           *translate.Registry
	Provider, Version string
	// Flags and Gates are extra names to try, such as those in use. The names in the catalog are always tried. Any
	// other hidden name cannot be found.
	Flags, Gates []string
}

// Learn returns the program's flag set.
func Learn(ctx context.Context, req Request, run Runner) (v1alpha1.ProviderFlagSetSpec, error) {
	spec, err := readUsage(ctx, run)
	if err != nil {
		return v1alpha1.ProviderFlagSetSpec{}, err
	}
	precedent := req.Catalog.Precedent(req.Provider, req.Version, spec.Flags)
	fillIn(spec.Flags, precedent.Flags)
	if err := tryHiddenNames(ctx, run, &spec, &precedent, req); err != nil {
		return v1alpha1.ProviderFlagSetSpec{}, err
	}
	slices.SortFunc(spec.Flags, func(a, b v1alpha1.Flag) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(spec.FeatureGates, func(a, b v1alpha1.FeatureGate) int { return cmp.Compare(a.Name, b.Name) })

	// Take the roles and Kinds from the nearest release.
	spec.Provider, spec.Version, spec.RulesOf = req.Provider, cmp.Or(precedent.Version, req.Version), precedent.Version
	spec = req.Catalog.Describe(spec)
	spec.Version = req.Version
	if version, ok := imageref.Version(req.Version); ok {
		spec.Version = version
	}
	if findings := req.Catalog.CheckFlagSet(spec); findings.Rejected() {
		message := "the program's usage gives an invalid flag set, at " + findings[0].Field
		return v1alpha1.ProviderFlagSetSpec{}, &OutputError{Message: message}
	}
	return spec, nil
}

// readUsage is the first round. It also verifies that the program rejects an unknown flag, which is what makes
// every later run safe.
func readUsage(ctx context.Context, run Runner) (spec v1alpha1.ProviderFlagSetSpec, err error) {
	outputs, err := run(ctx, [][]string{probeArgs()})
	if err != nil {
		return spec, err
	}
	parser, name := refusal(outputs[0])
	if name != unknownFlag {
		return spec, &OutputError{"the program did not refuse an unknown flag, " +
			"so it ignores its arguments or has a parser other than pflag and flag", outputs[0]}
	}
	// A program that handles parse errors itself may print its usage only when asked.
	if spec, err = help.Read(outputs[0]); errors.Is(err, help.ErrNoFlags) {
		if outputs, err = run(ctx, [][]string{{"--help"}}); err != nil {
			return spec, err
		}
		spec, err = help.Read(outputs[0])
	}
	if err != nil {
		return spec, &OutputError{"the program printed no list of its flags", outputs[0]}
	}
	spec.Parser, spec.Partial = parser, false
	return spec, nil
}

// maxDefault limits the length of a default, the only free text that is copied from the output to the flag set.
const maxDefault = 256

// fillIn takes the types and defaults that usage text leaves out from the nearest release.
func fillIn(flags, known []v1alpha1.Flag) {
	for i := range flags {
		f := &flags[i]
		unprintable := strings.ContainsFunc(f.Default, func(c rune) bool { return c < ' ' || c > '~' })
		if unprintable || len(f.Default) > maxDefault {
			f.Default = ""
		}
		before, ok := findFlag(known, f.Name)
		if !ok {
			continue
		}
		// pflag prints "int" for an int64 too.
		if f.Type == v1alpha1.TypeUnknown || before.Type == f.Type+"64" {
			f.Type = before.Type
		}
		// Usage leaves out a string's default only when it is empty.
		if f.Default == "" && f.Type == before.Type && f.Type != v1alpha1.TypeString && !cmdline.Accumulates(f.Type) {
			f.Default = before.Default
		}
	}
}

func findFlag(flags []v1alpha1.Flag, name string) (v1alpha1.Flag, bool) {
	if i := slices.IndexFunc(flags, func(f v1alpha1.Flag) bool { return f.Name == name }); i >= 0 {
		return flags[i], true
	}
	return v1alpha1.Flag{}, false
}
