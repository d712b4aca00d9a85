package script

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// needles are parts of the words that concern providers. A text with none of them is not searched further.
var needles = []string{
	"usterctl", "USTERCTL", "piflags", "perator.cluster.x-k8s.io/v", "x-k8s.io/provider", "pi-operator", "urtles",
	"-components", "config/default", ".cluster_api", ".clusterapi",
}

// otherScript matches the code that may source, include or run another file.
var otherScript = regexp.MustCompile(`(?:^|[\s;&|({@])(?:source|\.|[s-]?include)[ \t]|\.(?:ba)?sh\b`)

// MayMatter reports whether a file is worth reading with [Read]. Such a file has a word that concerns a provider, or is
// a script, a Makefile or a workflow that may source or run another file.
func MayMatter(name string, data []byte) bool {
	if slices.ContainsFunc(needles, func(needle string) bool { return bytes.Contains(data, []byte(needle)) }) {
		return true
	}
	name = filepath.ToSlash(name)
	isCode := shellFile.MatchString(name) || makeFile.MatchString(name) || workflowFile.MatchString(name)
	return (isCode || shebang.Match(data)) && otherScript.Match(data)
}

func hasNeedle(text string) bool {
	return slices.ContainsFunc(needles, func(needle string) bool { return strings.Contains(text, needle) })
}

// These patterns decide how a file is read.
var (
	proseFile = regexp.MustCompile(`(?i)\.(?:md|mdx|markdown|rst|adoc|asciidoc|org|html?|ipynb|txtar)(?:\.\w+)?$|` +
		`(?:^|/)(?:readme|changelog|notes)(?:\.txt)?$`)
	// inertFile matches records, data and the configuration of bots, which name providers and install none.
	inertFile = regexp.MustCompile(`(?i)\.(?:txt|log|lock|sum|mod|csv|tsv|svg|patch|diff|cast|snap|golden|rego|` +
		`tfstate|backup|schema\.json|\w*ignore|gitattributes)$|renovate|dependabot|updatecli|issue_template|` +
		`(?:^|/)(?:codeowners|project|mkdocs\.ya?ml|chart\.yaml)$`)
	// compiledFile matches the languages in which controllers are written. Only a few libraries deploy from them.
	compiledFile = regexp.MustCompile(`\.(?:go|rs|java|kt|cs)$`)
	deployingLib = regexp.MustCompile(`(?i)pulumi|cdk8s`)

	makeFile  = regexp.MustCompile(`(?i)(?:^|/)(?:gnu)?makefile(?:\.[\w-]+)?$|\.(?:mk|make)$`)
	shellFile = regexp.MustCompile(`\.(?:sh|bash|zsh|ksh|envrc)$`)
	shebang   = regexp.MustCompile(`^#!.*\b(?:ba|z|k|da)?sh\b`)
	// workflowFile matches the YAML files that are surely a CI workflow or a Taskfile.
	workflowFile = regexp.MustCompile(`(?i)(?:^|/)(?:\.\w+/workflows/[^/]+|\.gitlab-ci|taskfile[^/]*)\.ya?ml$`)
	// recipeFile matches the files whose lines are shell code within a language that is not read.
	recipeFile = regexp.MustCompile(`(?i)(?:docker|container|earth|just|jenkins)file[^/]*$|\.(?:just|bats|toml|ps1)$`)
	otherCode  = regexp.MustCompile(`\.(?:tf|tfvars|hcl|jsonnet|libsonnet|cue|ts|js|py|go|nix)$`)
	// slashFile matches the languages in which # starts no comment.
	slashFile    = regexp.MustCompile(`\.(?:cue|[jt]sx?|go|rs|java|kt|cs)$`)
	templateFile = regexp.MustCompile(`\.(?:j2|jinja2?|tpl|tftpl|tmpl|gotmpl|erb)$`)
)

// IsCode reports whether a file is surely not a manifest, whatever its extension.
func IsCode(name string, text []byte) bool {
	return makeFile.MatchString(name) || shellFile.MatchString(name) || shebang.Match(text) ||
		marker.Match(text) && !bytes.Contains(text, []byte("apiVersion:")) || otherCode.MatchString(name)
}
