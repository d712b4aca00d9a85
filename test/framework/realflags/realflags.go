// Package realflags parses a command line as a provider would: with a real
// pflag or flag set and real feature gates, built from a release's description.
// It shares no code with package translate, so that tests can check that package's output with it.
package realflags

import (
	"flag"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// Parse returns the value that each of the release's flags ends with, keyed by
// name, or the error that the provider would exit with. Values are written as
// pflag prints them, so 300s is 5m0s. A flag that args leave out has its
// default. The feature-gate flag lists every gate's state, as in
// "A=true,B=false". The spec must be complete: BasedOn is not followed.
func Parse(spec v1alpha1.ProviderFlagSetSpec, args []string) (values map[string]string, err error) {
	switch spec.Parser {
	case v1alpha1.ParserNone:
		return parse(spec, nil, withPflag)
	case v1alpha1.ParserPflag:
		return parse(spec, args, withPflag)
	case v1alpha1.ParserFlag:
		return parse(spec, args, withFlag)
	}
	if values, err = parse(spec, args, withPflag); err == nil {
		return values, nil
	}
	if values, flagErr := parse(spec, args, withFlag); flagErr == nil {
		return values, nil
	}
	return nil, err
}

func parse(
	spec v1alpha1.ProviderFlagSetSpec, args []string, parser func(*pflag.FlagSet, []string) error,
) (map[string]string, error) {
	set := newSet(spec.Underscores)
	for _, f := range spec.Flags {
		if err := define(set, f, spec.FeatureGates); err != nil {
			return nil, fmt.Errorf("defining --%s: %w", f.Name, err)
		}
	}
	if err := parser(set, args); err != nil {
		return nil, err
	}
	values := make(map[string]string, len(spec.Flags))
	for _, f := range spec.Flags {
		parsed := set.Lookup(f.Name)
		// Setting a default beforehand would make a list flag append to it.
		if !parsed.Changed && f.Default != "" && !holdsGates(f) && parsed.Value.Set(f.Default) != nil {
			values[f.Name] = f.Default
			continue
		}
		values[f.Name] = parsed.Value.String()
	}
	return values, nil
}

func newSet(underscores bool) *pflag.FlagSet {
	set := pflag.NewFlagSet("manager", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	if underscores {
		set.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
			return pflag.NormalizedName(strings.ReplaceAll(name, "_", "-"))
		})
	}
	return set
}

func withPflag(set *pflag.FlagSet, args []string) error { return set.Parse(args) }

// withFlag defines the flags of set in the standard library's parser.
func withFlag(set *pflag.FlagSet, args []string) error {
	std := flag.NewFlagSet("manager", flag.ContinueOnError)
	std.SetOutput(io.Discard)
	std.Usage = func() {}
	set.VisitAll(func(f *pflag.Flag) { std.Var(f.Value, f.Name, "") })
	err := std.Parse(args)
	std.Visit(func(f *flag.Flag) { set.Lookup(f.Name).Changed = true })
	return err
}
