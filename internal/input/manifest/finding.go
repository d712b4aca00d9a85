package manifest

import (
	"fmt"
	"slices"

	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// Finding is a problem that is found while reading the input, before planning.
type Finding struct {
	translate.Finding

	Position yamledit.Position
	// Unbuilt holds the files that went into a kustomization that does not build.
	Unbuilt []string
	// OfMachine says that the cause is not in the repository but on this machine, so it cannot be accepted.
	OfMachine bool
	// Inputs are filled in by the loader.
	Inputs Inputs
}

// Inputs are what a source would have read, had it been checked.
type Inputs struct {
	// Paths are files and folders. Settings are digests of what the deployer gives the source.
	Paths, Settings []string
	// Askers are the objects that asked for the source. The files, ConfigMaps and Secrets that they name are
	// inputs too.
	Askers []Document
}

// CheckRendered is the fix for a source that only its deployer can build.
const CheckRendered = "check the rendered manifests with `capiflags check -`"

// Incomplete returns the warning that something at a position concerns a provider, and is not checked.
func Incomplete(code translate.Code, at yamledit.Position, format string, values ...any) Finding {
	return Finding{Position: at, Finding: translate.Finding{
		Severity: translate.Warning, Code: code, Message: fmt.Sprintf(format, values...), Incomplete: true,
	}}
}

// Missing returns the warning for a source that is not in the repository.
func Missing(at Document, format string, values ...any) Finding {
	return Incomplete(translate.CodeNotInRepository, at.Position(), format, values...)
}

// MissingValuesFile returns the warning for a values file that does not exist.
func MissingValuesFile(at Document, name string) Finding {
	return Missing(at, "the values file %s is not in the repository, so its settings are not checked; "+
		"correct the path, or add the file", text.Quote(name))
}

// Broken returns the warning for a chart or a kustomization that does not build.
func Broken(at Document, format string, values ...any) Finding {
	return Incomplete(translate.CodeBuildFailed, at.Position(), format, values...)
}

// Unmodelled returns a warning for each field of a mapping that is not in the allowlist. A deployer allows the fields
// that it applies and the fields that cannot change a provider, so a field that is new to it cannot cause a false pass.
func Unmodelled(mapping Document, allowed ...string) (findings []Finding) {
	for key, value := range mapping.Entries() {
		if value.Exists() && !slices.Contains(allowed, key) {
			findings = append(findings, Incomplete(translate.CodeNotModelled, value.Position(),
				"the field %s is not modelled, so its effect on providers is not checked; "+
					CheckRendered, text.Name(key)))
		}
	}
	return findings
}
