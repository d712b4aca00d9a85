package script

import (
	"bytes"
	"iter"
	"regexp"
	"strings"
)

// assignment matches the rest of an assignment of a version in most languages, and of a Terraform variable's block.
var assignment = regexp.MustCompile(
	`^["']?[ \t]*(?:\{[^}]*?\bdefault\s*|[:?]?[:=][^\n]*?)(=?\s*["']?v?\d+\.\d+[\w.+-]*)`)

// VersionVariables returns the names in a text that may hold a version, in lower case.
func VersionVariables(text []byte) (names []string) {
	for name := range versionNames(text) {
		names = append(names, name)
	}
	return names
}

// AssignedVersions yields the names of [VersionVariables] to which a file assigns a version, with that version.
func AssignedVersions(path string, text []byte) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		if proseFile.MatchString(path) || docsFolder.MatchString(path) {
			return
		}
		const reach = 1000
		for name, rest := range versionNames(text) {
			match := assignment.FindSubmatch(rest[:min(len(rest), reach)])
			if match != nil && !yield(name, strings.TrimLeft(string(match[1]), "= \t\"'")) {
				return
			}
		}
	}
}

// versionNames yields each name such as CAPI_VERSION or capiVersion, with the text that follows the name.
// The bare word and apiVersion are too common to tie two files together.
func versionNames(text []byte) iter.Seq2[string, []byte] {
	isInName := func(c rune) bool { return c == '_' || 'a' <= c && c <= 'z' || '0' <= c && c <= '9' }
	return func(yield func(string, []byte) bool) {
		for rest := bytes.ToLower(text); ; {
			i := bytes.Index(rest, []byte("version"))
			if i < 0 {
				return
			}
			word := rest[len(bytes.TrimRightFunc(rest[:i], isInName)):]
			rest = bytes.TrimLeftFunc(word, isInName)
			name := string(word[:len(word)-len(rest)])
			if name != "version" && name != "apiversion" && !yield(name, rest) {
				return
			}
		}
	}
}
