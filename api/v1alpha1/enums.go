package v1alpha1

// Parser is the library that reads a provider's command line.
//
// +kubebuilder:validation:Enum=pflag;flag;none
type Parser string

// The parsers.
const (
	// ParserPflag wants two dashes before a name and passes over bare words.
	ParserPflag Parser = "pflag"
	// ParserFlag, from Go's standard library, takes one dash or two and stops
	// at the first bare word.
	ParserFlag Parser = "flag"
	// ParserNone is a program that never looks at its arguments.
	ParserNone Parser = "none"
)

// Parsers lists every [Parser].
func Parsers() []Parser { return []Parser{ParserPflag, ParserFlag, ParserNone} }

// FlagType decides which values a flag takes.
//
// +kubebuilder:validation:Enum=bool;int;int32;int64;uint;uint16;uint32;uint64;float32;float64;duration;string;stringSlice;stringArray;mapStringBool;level;zapLevel;quantity;unknown
type FlagType string

// The flag types. Most carry pflag's name for them.
const (
	TypeBool     FlagType = "bool"
	TypeInt      FlagType = "int"
	TypeInt32    FlagType = "int32"
	TypeInt64    FlagType = "int64"
	TypeUint     FlagType = "uint"
	TypeUint16   FlagType = "uint16"
	TypeUint32   FlagType = "uint32"
	TypeUint64   FlagType = "uint64"
	TypeFloat32  FlagType = "float32"
	TypeFloat64  FlagType = "float64"
	TypeDuration FlagType = "duration"
	TypeString   FlagType = "string"
	// TypeStringSlice is split at commas, and repeats add up.
	TypeStringSlice FlagType = "stringSlice"
	// TypeStringArray is not split, and repeats add up.
	TypeStringArray FlagType = "stringArray"
	// TypeMapStringBool is a list of Name=true pairs, as feature gates are.
	TypeMapStringBool FlagType = "mapStringBool"
	// TypeLevel is klog's verbosity.
	TypeLevel FlagType = "level"
	// TypeZapLevel is a zap level's name, or a number above zero.
	TypeZapLevel FlagType = "zapLevel"
	// TypeQuantity is a Kubernetes quantity, such as 2Ki.
	TypeQuantity FlagType = "quantity"
	// TypeUnknown takes any value, or none.
	TypeUnknown FlagType = "unknown"
)

// FlagTypes lists every [FlagType].
func FlagTypes() []FlagType {
	return []FlagType{
		TypeBool, TypeInt, TypeInt32, TypeInt64, TypeUint, TypeUint16, TypeUint32, TypeUint64,
		TypeFloat32, TypeFloat64, TypeDuration, TypeString, TypeStringSlice, TypeStringArray,
		TypeMapStringBool, TypeLevel, TypeZapLevel, TypeQuantity, TypeUnknown,
	}
}

// Role is the generic setting that a flag serves.
//
// +kubebuilder:validation:Enum=Reconciler;ClusterCache;SyncPeriod;KubeAPIQPS;KubeAPIBurst;Verbosity;FeatureGates;HealthAddress;MetricsAddress;DiagnosticsAddress;ProfilerAddress;LeaderElection;LeaseDuration;RenewDeadline;RetryPeriod;None
type Role string

// The roles.
const (
	// RoleReconciler is a reconciler's worker count.
	RoleReconciler Role = "Reconciler"
	// RoleClusterCache counts the workers that connect to workload clusters.
	// It can be set by name and is left out of the fan-out.
	RoleClusterCache Role = "ClusterCache"
	RoleSyncPeriod   Role = "SyncPeriod"
	RoleKubeAPIQPS   Role = "KubeAPIQPS"
	RoleKubeAPIBurst Role = "KubeAPIBurst"
	// RoleVerbosity is the log level. The flag's type decides the scale: a
	// string takes info or debug, a zapLevel info or a number, and the rest a number.
	RoleVerbosity     Role = "Verbosity"
	RoleFeatureGates  Role = "FeatureGates"
	RoleHealthAddress Role = "HealthAddress"
	// RoleMetricsAddress serves metrics without authentication, unless
	// --metrics-secure is on.
	RoleMetricsAddress Role = "MetricsAddress"
	// RoleDiagnosticsAddress serves metrics with authentication, unless
	// --insecure-diagnostics is on.
	RoleDiagnosticsAddress Role = "DiagnosticsAddress"
	RoleProfilerAddress    Role = "ProfilerAddress"
	RoleLeaderElection     Role = "LeaderElection"
	RoleLeaseDuration      Role = "LeaseDuration"
	RoleRenewDeadline      Role = "RenewDeadline"
	RoleRetryPeriod        Role = "RetryPeriod"
	// RoleNone keeps a flag from getting the role that its name suggests.
	RoleNone Role = "None"
)

// Roles lists every [Role].
func Roles() []Role {
	return []Role{
		RoleReconciler, RoleClusterCache, RoleSyncPeriod, RoleKubeAPIQPS, RoleKubeAPIBurst,
		RoleVerbosity, RoleFeatureGates, RoleHealthAddress, RoleMetricsAddress, RoleDiagnosticsAddress,
		RoleProfilerAddress, RoleLeaderElection, RoleLeaseDuration, RoleRenewDeadline, RoleRetryPeriod, RoleNone,
	}
}

// Stage is a feature gate's maturity.
//
// +kubebuilder:validation:Enum=Alpha;Beta;GA;Deprecated
type Stage string

// The stages.
const (
	StageAlpha      Stage = "Alpha"
	StageBeta       Stage = "Beta"
	StageGA         Stage = "GA"
	StageDeprecated Stage = "Deprecated"
)

// Stages lists every [Stage].
func Stages() []Stage { return []Stage{StageAlpha, StageBeta, StageGA, StageDeprecated} }
