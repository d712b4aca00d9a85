package text

import (
	"regexp"
	"strings"
)

// Withheld replaces confidential text in a message.
const Withheld = "***"

// credentialRules recognize confidential text by its form. No rule replaces a quote or a backslash, so the rules can
// also be applied to encoded JSON.
var credentialRules = []struct {
	pattern *regexp.Regexp
	replace func(match string) string
}{
	// A value that SOPS has encrypted.
	{regexp.MustCompile(`ENC\[[^\s"\\\]]+`), func(string) string { return "ENC[" + Withheld }},
	// The ciphertext of such a value, after it was split at its commas as a list of gates is.
	{regexp.MustCompile(`\bdata:[A-Za-z0-9+/]+=*`), func(string) string { return "data:" + Withheld }},
	// A password, even in a reference that has no scheme, or with a slash that should have been escaped.
	{regexp.MustCompile(`\w:[^\s"\\@/:][^\s"\\@]*(@[^\s"\\@/:]*)*@(sha\d+:)?`), withoutPassword},
	// A URL's user, which may be a token, with or without a password.
	{regexp.MustCompile(`://[^\s"\\/]+@`), func(string) string { return "://" + Withheld + "@" }},
	// A URL's query.
	{regexp.MustCompile(`(://|\.\w+[:/])[^\s"\\?]*\?[^\s"\\]*[^\s"\\:,;)]`), withoutQuery},
}

// WithoutCredentials returns s without the credentials of its URLs and without values that SOPS has encrypted.
// [Escape], [Clip], [Quote] and [Name] apply it, so text that passes through one of them needs no further care.
func WithoutCredentials(s string) string {
	if !strings.ContainsAny(s, "@?") && !strings.Contains(s, "ENC[") && !strings.Contains(s, "data:") {
		return s
	}
	for _, rule := range credentialRules {
		s = rule.pattern.ReplaceAllStringFunc(s, rule.replace)
	}
	return s
}

// HasCredentials reports whether [WithoutCredentials] would change s.
func HasCredentials(s string) bool { return WithoutCredentials(s) != s }

func withoutPassword(match string) string {
	if !strings.HasSuffix(match, "@") { // This is an image's tag and digest.
		return match
	}
	user, _, _ := strings.Cut(match, ":")
	return user + ":" + Withheld + "@"
}

// withoutQuery keeps only the parameters by which kustomize names a revision. A token can have any other name.
func withoutQuery(match string) string {
	address, query, _ := strings.Cut(match, "?")
	parameters := strings.Split(query, "&")
	for i, parameter := range parameters {
		if !strings.HasPrefix(parameter, "ref=") && !strings.HasPrefix(parameter, "version=") {
			parameters[i] = Withheld
		}
	}
	return address + "?" + strings.Join(parameters, "&")
}
