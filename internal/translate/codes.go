package translate

// Code names a kind of [Finding]. Codes are stable, and the manual explains each one.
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

// The effects of translation, and advice.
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
	CodeGateMismatch    Code = "gate-mismatch"
	CodeStrayArgument   Code = "stray-argument"
	CodeSkippedDefault  Code = "skipped-default"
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
	CodeNotApplied      Code = "not-applied"
)

// Invalid resources, and how the operator handles its resources.
const (
	CodeInvalidField     Code = "invalid-field"
	CodeIgnoredField     Code = "ignored-field"
	CodeUnknownContainer Code = "unknown-container"
	CodeArgCollision     Code = "arg-collision"
	CodeInvalidPatch     Code = "invalid-patch"
	CodeUnstableOrder    Code = "unstable-order"
	CodeUnpinnedVersion  Code = "unpinned-version"
	CodeNotExpanded      Code = "not-expanded"
)

// What only a live cluster shows.
const (
	CodeOperatorBehind Code = "operator-behind"
	CodeProbeFailed    Code = "probe-failed"
	CodeClientSideDiff Code = "client-side-diff"
)

// Versions that do not fit, and releases that do not install.
const (
	CodeCoreTooOld       Code = "core-too-old"
	CodeOperatorMismatch Code = "operator-mismatch"
	CodeDowngrade        Code = "downgrade"
	CodeSkippedMinors    Code = "skipped-minors"
	CodeCompanion        Code = "companion"
	CodeMissingSeries    Code = "missing-series"
	CodeMissingVariable  Code = "missing-variable"
	CodeInvalidSource    Code = "invalid-source"
	CodeUnlistedName     Code = "unlisted-name"
	CodeGoneImage        Code = "gone-image"
)

// Planning an upgrade.
const (
	CodeCarriedOver Code = "carried-over"
	CodeByHand      Code = "by-hand"
	CodeOutOfReach  Code = "out-of-reach"
)

// Reading a repository.
const (
	CodeBuildFailed     Code = "build-failed"
	CodeUnreadableFile  Code = "unreadable-file"
	CodeNotInRepository Code = "not-in-repository"
	CodeNotModelled     Code = "not-modelled"
	CodeUnreadForm      Code = "unread-form"
	CodeNothingFound    Code = "nothing-found"
	CodeUnusedEntry     Code = "unused-entry"
)

// Codes returns every code with a short statement of what it means.
func Codes() map[Code]string {
	return map[Code]string{
		CodeUnknownFlag:      "The release has no such flag",
		CodeUnknownGate:      "The release has no such feature gate",
		CodeUnknownKind:      "The release has no worker flag for this Kind",
		CodeLockedGate:       "The feature gate cannot leave its default",
		CodeInvalidName:      "The text is not the name of a flag or a gate",
		CodeInvalidValue:     "The value is not valid for the flag or the field",
		CodeBrokenRule:       "The values together stop the provider from starting",
		CodeNoEquivalent:     "The release has no flag for this setting",
		CodeProtectedFlag:    "A tuning may not set or remove this flag",
		CodeUnsafeValue:      "A tuning's value holds $( or a control character",
		CodeTranslated:       "The setting works only through translation",
		CodeDroppedFlag:      "A generic flag is dropped so that the provider starts",
		CodeOverridden:       "Another setting wins over this one",
		CodeContradiction:    "Two settings of equal rank disagree",
		CodeBelowDefault:     "The setting lowers a flag below its default",
		CodeNoEffect:         "The setting is accepted and does nothing",
		CodeDeprecated:       "The flag or the gate is deprecated",
		CodeCaution:          "The setting works and has a known risk",
		CodeAddressMismatch:  "An address no longer matches the pod's probes or proxy",
		CodeGateMismatch:     "Providers that must agree on a feature gate do not",
		CodeStrayArgument:    "An argument is not read as a flag",
		CodeSkippedDefault:   "A provider does not get a setting of a DefaultTuning",
		CodeDefaultMoves:     "An upgrade changes a default that is in use",
		CodeAssumedRelease:   "The flags of the release are assumed",
		CodeUnknownRelease:   "The release is unknown, so nothing is checked",
		CodeNoDeployment:     "The resource matches no Deployment",
		CodeAmbiguousTarget:  "The tuning matches several Deployments or containers",
		CodeConflict:         "Two resources claim the same thing",
		CodePaused:           "The tuning is paused",
		CodeNotApplied:       "The tuning is not in force in the cluster, or nothing would apply it",
		CodeInvalidField:     "A field is unknown, repeated or of the wrong type",
		CodeIgnoredField:     "The operator or its chart ignores the field",
		CodeUnknownContainer: "The container is missing, or not the manager",
		CodeArgCollision:     "The operator refuses an additional argument that is already there",
		CodeInvalidPatch:     "The patch cannot be applied as meant",
		CodeUnstableOrder:    "The operator appends these flags in random order",
		CodeUnpinnedVersion:  "Expanding needs a known version",
		CodeNotExpanded:      "Expanding found no edit that changes only the intended arguments",
		CodeOperatorBehind:   "The operator has not applied the provider resource",
		CodeProbeFailed:      "The manager could not learn the flags of the image",
		CodeClientSideDiff:   "Argo CD takes the tuned arguments for drift",
		CodeCoreTooOld:       "The release needs a newer core provider",
		CodeOperatorMismatch: "This version of the operator cannot install or upgrade the release",
		CodeDowngrade:        "The provider moves to a lower minor version",
		CodeSkippedMinors:    "The provider moves over too many minor versions at once",
		CodeCompanion:        "The new release needs a program that it no longer ships",
		CodeMissingSeries:    "The release's metadata.yaml lacks its minor series",
		CodeMissingVariable:  "The release requires a variable that is not set",
		CodeInvalidSource:    "The operator cannot fetch from the URL",
		CodeUnlistedName:     "The operator has no URL for a provider of this name",
		CodeGoneImage:        "An image is gone from its registry",
		CodeCarriedOver:      "An upgrade rewrites the setting, and keeps its meaning",
		CodeByHand:           "A part of an upgrade must be done by hand",
		CodeOutOfReach:       "No sequence of upgrades reaches the version",
		CodeBuildFailed:      "A provider's chart or kustomization does not build",
		CodeUnreadableFile:   "A file that mentions a provider cannot be read",
		CodeNotInRepository:  "A source is not in the repository, so it is not checked",
		CodeNotModelled:      "A field that could change a provider is not modelled",
		CodeUnreadForm:       "A provider is installed in a form that is not read",
		CodeNothingFound:     "The input holds nothing to check",
		CodeUnusedEntry:      "An entry of .capiflags.yaml matches nothing",
	}
}
