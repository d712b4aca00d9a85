package realflags

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/component-base/featuregate"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

func holdsGates(f v1alpha1.Flag) bool {
	return f.Role == v1alpha1.RoleFeatureGates || f.Role == "" && f.Name == "feature-gates"
}

func define(set *pflag.FlagSet, f v1alpha1.Flag, known []v1alpha1.FeatureGate) error {
	name, short := f.Name, f.Shorthand
	if holdsGates(f) {
		value, err := newGates(known)
		set.VarP(value, name, short, "")
		return err
	}
	switch f.Type {
	case v1alpha1.TypeBool:
		set.BoolP(name, short, false, "")
	case v1alpha1.TypeInt:
		set.IntP(name, short, 0, "")
	case v1alpha1.TypeInt32:
		set.Int32P(name, short, 0, "")
	case v1alpha1.TypeInt64:
		set.Int64P(name, short, 0, "")
	case v1alpha1.TypeUint:
		set.UintP(name, short, 0, "")
	case v1alpha1.TypeUint16:
		set.Uint16P(name, short, 0, "")
	case v1alpha1.TypeUint32:
		set.Uint32P(name, short, 0, "")
	case v1alpha1.TypeUint64:
		set.Uint64P(name, short, 0, "")
	case v1alpha1.TypeFloat32:
		set.Float32P(name, short, 0, "")
	case v1alpha1.TypeFloat64:
		set.Float64P(name, short, 0, "")
	case v1alpha1.TypeDuration:
		set.DurationP(name, short, 0, "")
	case v1alpha1.TypeString:
		set.StringP(name, short, "", "")
	case v1alpha1.TypeStringSlice:
		set.StringSliceP(name, short, nil, "")
	case v1alpha1.TypeStringArray:
		set.StringArrayP(name, short, nil, "")
	case v1alpha1.TypeMapStringBool:
		set.VarP(cliflag.NewMapStringBool(&map[string]bool{}), name, short, "")
	case v1alpha1.TypeQuantity:
		set.VarP(&resource.QuantityValue{}, name, short, "")
	case v1alpha1.TypeLevel:
		set.VarP(new(level), name, short, "")
	case v1alpha1.TypeZapLevel:
		set.VarP(new(zapLevel), name, short, "")
	case v1alpha1.TypeUnknown, "":
		set.VarPF(new(anything), name, short, "").NoOptDefVal = "true"
	default:
		return fmt.Errorf("no such type: %q", f.Type)
	}
	return nil
}

// level accepts the same values as klog.Level. Using klog.Level would set this process's own verbosity.
type level int32

func (l *level) Type() string   { return "Level" }
func (l *level) String() string { return strconv.Itoa(int(*l)) }
func (l *level) Set(text string) error {
	n, err := strconv.ParseInt(text, 10, 32)
	*l = level(n)
	return err
}

type zapLevel string

func (z *zapLevel) Type() string   { return "level" }
func (z *zapLevel) String() string { return string(*z) }
func (z *zapLevel) Set(text string) error {
	named := slices.Contains([]string{"debug", "info", "error", "panic"}, strings.ToLower(text))
	if n, err := strconv.Atoi(text); !named && (err != nil || n <= 0) {
		return fmt.Errorf("invalid log level %q", text)
	}
	*z = zapLevel(strings.ToLower(text))
	return nil
}

// anything takes any value, or none.
type anything string

func (a *anything) Type() string     { return "value" }
func (a *anything) String() string   { return string(*a) }
func (a *anything) IsBoolFlag() bool { return true }
func (a *anything) Set(text string) error {
	*a = anything(text)
	return nil
}

// gates is Kubernetes' feature gate, without its logging.
type gates struct {
	gate interface {
		featuregate.MutableFeatureGate
		SetWithLogger(logger logr.Logger, value string) error
	}
	names []string
}

func newGates(known []v1alpha1.FeatureGate) (*gates, error) {
	g := &gates{gate: featuregate.NewFeatureGate()}
	specs := map[featuregate.Feature]featuregate.FeatureSpec{}
	for _, gate := range known {
		spec := featuregate.FeatureSpec{Default: gate.Default, LockToDefault: gate.Locked, PreRelease: featuregate.GA}
		switch gate.Stage {
		case v1alpha1.StageAlpha:
			spec.PreRelease = featuregate.Alpha
		case v1alpha1.StageBeta:
			spec.PreRelease = featuregate.Beta
		case v1alpha1.StageDeprecated:
			spec.PreRelease = featuregate.Deprecated
		case v1alpha1.StageGA:
		}
		specs[featuregate.Feature(gate.Name)] = spec
		g.names = append(g.names, gate.Name)
	}
	slices.Sort(g.names)
	return g, g.gate.Add(specs)
}

func (g *gates) Type() string { return "mapStringBool" }

func (g *gates) Set(text string) error { return g.gate.SetWithLogger(logr.Discard(), text) }

func (g *gates) String() string {
	// Querying a gate marks it as read, and setting it afterwards logs a warning.
	gate := g.gate.DeepCopy()
	states := make([]string, len(g.names))
	for i, name := range g.names {
		states[i] = fmt.Sprintf("%s=%t", name, gate.Enabled(featuregate.Feature(name)))
	}
	return strings.Join(states, ",")
}
