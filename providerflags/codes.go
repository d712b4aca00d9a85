package providerflags

// Code names a kind of [Finding]. Codes are stable, and docs/findings.md
// explains each.
type Code string

// Names and values that a release does not accept.
const (
	CodeUnknownFlag  Code = "unknown-flag"
	CodeUnknownGate  Code = "unknown-gate"
	CodeUnknownKind  Code = "unknown-kind"
	CodeLockedGate   Code = "locked-gate"
	CodeInvalidName  Code = "invalid-name"
	CodeInvalidValue Code = "invalid-value"
	CodeBrokenRule   Code = "broken-rule"
	CodeNoEquivalent Code = "no-equivalent"
)

// The privilege rules.
const (
	CodeProtectedFlag Code = "protected-flag"
	CodeUnsafeValue   Code = "unsafe-value"
)

// What translation did, and what may surprise.
const (
	CodeTranslated      Code = "translated"
	CodeDroppedFlag     Code = "dropped-flag"
	CodeOverridden      Code = "overridden"
	CodeContradiction   Code = "contradiction"
	CodeBelowDefault    Code = "below-default"
	CodeNoEffect        Code = "no-effect"
	CodeDeprecated      Code = "deprecated"
	CodeCaution         Code = "caution"
	CodeAddressMismatch Code = "address-mismatch"
	CodeStrayArgument   Code = "stray-argument"
	CodeDefaultMoves    Code = "default-moves"
)

// Finding the release and the Deployment.
const (
	CodeAssumedRelease  Code = "assumed-release"
	CodeUnknownRelease  Code = "unknown-release"
	CodeNoDeployment    Code = "no-deployment"
	CodeAmbiguousTarget Code = "ambiguous-target"
	CodeConflict        Code = "conflict"
	CodePaused          Code = "paused"
)

// Resources, and what the operator makes of its own.
const (
	CodeInvalidField     Code = "invalid-field"
	CodeIgnoredField     Code = "ignored-field"
	CodeUnknownContainer Code = "unknown-container"
	CodeArgCollision     Code = "arg-collision"
	CodeInvalidPatch     Code = "invalid-patch"
	CodeUnstableOrder    Code = "unstable-order"
	CodeUnpinnedVersion  Code = "unpinned-version"
)
