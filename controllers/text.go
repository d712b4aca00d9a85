package controllers

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/capiflags/capiflags/providerflags"
)

// Bounds on what is said about one resource, in bytes and in items.
const (
	maxName    = 256
	maxMessage = 1000 // An Event's note holds 1,024.

	maxWarnings   = 8
	maxFindings   = 32
	maxRejections = 100
	maxFlags      = 512
)

// clean makes text that may hold a user's safe for a terminal: at most limit
// bytes, with whatever does not print escaped.
func clean(text string, limit int) string {
	const ellipsis = "..."
	var b strings.Builder
	fits := 0
	for _, r := range text {
		if strconv.IsPrint(r) && r != utf8.RuneError {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
		if b.Len() > limit {
			return b.String()[:fits] + ellipsis
		} else if b.Len() <= limit-len(ellipsis) {
			fits = b.Len()
		}
	}
	return b.String()
}

// warningsOf keeps within the 4,096 characters past which the API server cuts
// every warning short.
func warningsOf(findings providerflags.Findings) []string {
	var warnings []string
	for _, f := range findings[:min(len(findings), maxWarnings)] {
		warnings = append(warnings, clean(f.String(), 450))
	}
	if more := len(findings) - maxWarnings; more > 0 {
		warnings = append(warnings, fmt.Sprintf("and %d more findings", more))
	}
	return warnings
}

// summary puts findings on one line.
func summary(findings providerflags.Findings) string {
	return clean(strings.Join(warningsOf(findings), "; "), maxMessage)
}
