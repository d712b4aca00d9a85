package image

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/translate"
)

// No program has this flag or this gate.
const (
	unknownFlag = "capiflags-probe"
	unknownGate = "CapiflagsProbe"
)

// maxTrials limits the second round. A release that is next to a known release needs about ten trials.
const maxTrials = 200

// These match what pflag, flag and component-base print.
var (
	refusedFlag  = regexp.MustCompile(`(unknown flag: --|flag provided but not defined: -)([\w.-]*\w)`)
	refusedValue = regexp.MustCompile(`invalid (argument|value|boolean value) \\?"`)
	refusedGate  = regexp.MustCompile(`unrecognized feature gate`)
	lockedGate   = regexp.MustCompile(`feature is locked to (true|false)`)
)

// probeArgs appends a flag that the parser must reject, so that the program never starts. Every argument has the
// form --name=value, so no flag can consume the next argument.
func probeArgs(args ...string) []string { return append(args, "--"+unknownFlag+"=x", "--help") }

// refusal returns the flag that a parser refused as unknown, if any.
func refusal(output string) (parser v1alpha1.Parser, name string) {
	match := refusedFlag.FindStringSubmatch(output)
	switch {
	case match == nil:
		return "", ""
	case strings.HasSuffix(match[1], "--"):
		return v1alpha1.ParserPflag, match[2]
	default:
		return v1alpha1.ParserFlag, match[2]
	}
}

// hasFlag interprets the trial of one flag. The flag exists if the parser got past it or rejected only its value.
func hasFlag(output string) bool {
	_, name := refusal(output)
	return name == unknownFlag || name == ""
}

// trial is one run of the second round, with the function that interprets its output.
type trial struct {
	args []string
	read func(output string)
}

// tryHiddenNames is the second round. It adds to spec the flags and gates that the program accepts but does not
// list.
func tryHiddenNames(ctx context.Context, run Runner, spec, precedent *v1alpha1.ProviderFlagSetSpec, req Request) error {
	flags, gates := precedent.Flags, precedent.FeatureGates
	for _, name := range req.Flags {
		flags = append(flags, v1alpha1.Flag{Name: name, Type: v1alpha1.TypeUnknown})
	}
	for _, name := range req.Gates {
		gates = append(gates, v1alpha1.FeatureGate{Name: name})
	}
	trials := slices.Concat(flagTrials(spec, flags), gateTrials(spec, gates))
	if len(trials) > maxTrials {
		return fmt.Errorf("%d names to try exceed the limit of %d; is this the right provider?", len(trials), maxTrials)
	}
	runs := make([][]string, len(trials))
	for i, t := range trials {
		runs[i] = probeArgs(t.args...)
	}
	outputs, err := run(ctx, runs)
	if err != nil {
		return err
	}
	for i, output := range outputs {
		if !refusedFlag.MatchString(output) && !refusedValue.MatchString(output) {
			return &OutputError{"the program's parser gave no answer to " + trials[i].args[0], output}
		}
		trials[i].read(output)
	}
	return nil
}

func flagTrials(spec *v1alpha1.ProviderFlagSetSpec, candidates []v1alpha1.Flag) (trials []trial) {
	tried := map[string]bool{"help": true, "h": true, unknownFlag: true}
	for _, f := range spec.Flags {
		tried[f.Name], tried[f.Shorthand] = true, true
	}
	// Some programs treat _ as -. Test that first, because the other trials depend on the result.
	dashed := slices.IndexFunc(spec.Flags, func(f v1alpha1.Flag) bool {
		return strings.Contains(f.Name, "-") && !tried[strings.ReplaceAll(f.Name, "-", "_")]
	})
	if dashed >= 0 && spec.Parser == v1alpha1.ParserPflag {
		arg := "--" + strings.ReplaceAll(spec.Flags[dashed].Name, "-", "_") + "=x"
		trials = append(trials, trial{[]string{arg}, func(output string) { spec.Underscores = hasFlag(output) }})
	}
	for _, f := range candidates {
		if tried[f.Name] || !translate.ValidName(f.Name) {
			continue
		}
		tried[f.Name] = true
		trials = append(trials, trial{[]string{"--" + f.Name + "=x"}, func(output string) {
			if spec.Underscores {
				f.Name = strings.ReplaceAll(f.Name, "_", "-")
			}
			if _, listed := findFlag(spec.Flags, f.Name); hasFlag(output) && !listed {
				f.Deprecated = f.Deprecated || strings.Contains(output, "--"+f.Name+" has been deprecated")
				spec.Flags = append(spec.Flags, f)
			}
		}})
	}
	return trials
}

func gateTrials(spec *v1alpha1.ProviderFlagSetSpec, candidates []v1alpha1.FeatureGate) []trial {
	if _, ok := findFlag(spec.Flags, cmdline.GatesFlag); !ok {
		return nil
	}
	set := func(gate, value string) string { return cmdline.GatesPrefix + gate + "=" + value }
	// A program that validates its gates only after parsing appears to accept every gate. In that case the known
	// gates are kept and the set is marked partial, so that other gates are not rejected.
	trials := []trial{{[]string{set(unknownGate, "true")}, func(output string) {
		spec.Partial = !refusedGate.MatchString(output)
	}}}

	tried := map[string]bool{"AllAlpha": true, "AllBeta": true}
	for _, gate := range spec.FeatureGates {
		tried[gate.Name] = true
	}
	for _, gate := range candidates {
		if tried[gate.Name] || !translate.ValidName(gate.Name) {
			continue
		}
		tried[gate.Name] = true
		// Set both values, because a locked gate rejects only one of them.
		trials = append(trials, trial{[]string{set(gate.Name, "true"), set(gate.Name, "false")}, func(output string) {
			if !refusedGate.MatchString(output) {
				spec.FeatureGates = append(spec.FeatureGates, hiddenGate(gate, output))
			}
		}})
	}
	return trials
}

// hiddenGate updates a gate from the warning or error that the program printed when the gate was set.
func hiddenGate(gate v1alpha1.FeatureGate, output string) v1alpha1.FeatureGate {
	switch {
	case strings.Contains(output, "etting deprecated feature gate"): // Its first letter differs between versions.
		gate.Stage = v1alpha1.StageDeprecated
	case strings.Contains(output, "etting GA feature gate") && gate.Stage != v1alpha1.StageGA:
		gate.Stage, gate.Default = v1alpha1.StageGA, true
	}
	if lock := lockedGate.FindStringSubmatch(output); lock != nil {
		gate.Locked, gate.Default, gate.Stage = true, lock[1] == "true", cmp.Or(gate.Stage, v1alpha1.StageGA)
	}
	return gate
}
