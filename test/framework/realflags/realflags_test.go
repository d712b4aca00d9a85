package realflags

import (
	"strings"
	"testing"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

func release(parser v1alpha1.Parser) v1alpha1.ProviderFlagSetSpec {
	return v1alpha1.ProviderFlagSetSpec{
		Parser:      parser,
		Underscores: true,
		Flags: []v1alpha1.Flag{
			{Name: "v", Shorthand: "v", Type: v1alpha1.TypeLevel},
			{Name: "workers", Type: v1alpha1.TypeInt, Default: "10"},
			{Name: "sync-period", Type: v1alpha1.TypeDuration, Default: "10m"},
			{Name: "leader-elect", Type: v1alpha1.TypeBool},
			{Name: "zones", Type: v1alpha1.TypeStringSlice, Default: "a"},
			{Name: "zap-log-level", Type: v1alpha1.TypeZapLevel},
			{Name: "feature-gates", Type: v1alpha1.TypeMapStringBool},
		},
		FeatureGates: []v1alpha1.FeatureGate{
			{Name: "New", Stage: v1alpha1.StageAlpha},
			{Name: "Done", Stage: v1alpha1.StageGA, Default: true, Locked: true},
		},
	}
}

func TestParseGivesTheProvidersVerdict(t *testing.T) {
	const pflag, flag = v1alpha1.ParserPflag, v1alpha1.ParserFlag
	for _, c := range []struct {
		parser                   v1alpha1.Parser
		args, name, value, fails string
	}{
		{parser: pflag, name: "sync-period", value: "10m0s"},
		{parser: pflag, args: "--sync_period 300s", name: "sync-period", value: "5m0s"},
		{parser: pflag, args: "-v5", name: "v", value: "5"},
		{parser: pflag, args: "word --workers=3", name: "workers", value: "3"},
		{parser: pflag, args: "--zones=b --zones=c", name: "zones", value: "[b,c]"},
		{parser: pflag, args: "--feature-gates=AllAlpha=true", name: "feature-gates", value: "Done=true,New=true"},
		{parser: pflag, args: "--worker=3", fails: "unknown flag: --worker"},
		{parser: pflag, args: "-workers=3", fails: "unknown shorthand flag"},
		{parser: pflag, args: "--workers=many", fails: "invalid argument"},
		{parser: pflag, args: "--zap-log-level=0", fails: "invalid log level"},
		{parser: pflag, args: "--feature-gates=Bogus=true", fails: "unrecognized feature gate"},
		{parser: pflag, args: "--feature-gates=Done=false", fails: "locked"},
		{parser: flag, args: "-leader-elect -workers 3", name: "workers", value: "3"},
		{parser: flag, args: "word --workers=3", name: "workers", value: "10"},
		{parser: flag, args: "-v5", fails: "flag provided but not defined: -v5"},
		{parser: v1alpha1.ParserNone, args: "--bogus --workers=3", name: "workers", value: "10"},
		{args: "-workers=3", name: "workers", value: "3"},
	} {
		values, err := Parse(release(c.parser), strings.Fields(c.args))
		switch {
		case c.fails != "" && (err == nil || !strings.Contains(err.Error(), c.fails)):
			t.Errorf("%s %q: got error %v, want %q", c.parser, c.args, err, c.fails)
		case c.fails == "" && (err != nil || values[c.name] != c.value):
			t.Errorf("%s %q: got %s=%q (error %v), want %q", c.parser, c.args, c.name, values[c.name], err, c.value)
		}
	}
}

func TestEveryFlagTypeCanBeDefined(t *testing.T) {
	for _, kind := range v1alpha1.FlagTypes() {
		spec := v1alpha1.ProviderFlagSetSpec{Flags: []v1alpha1.Flag{{Name: "x", Type: kind}}}
		if _, err := Parse(spec, nil); err != nil {
			t.Errorf("%s: %v", kind, err)
		}
	}
}
