// Package text prepares text for messages: it escapes and quotes what users
// wrote, formats durations and lists, and suggests the name that was meant.
package text

import (
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	ellipsis = "..."
	// maxQuoted and maxBare limit how much of a user's text a message shows.
	maxQuoted = 100
	maxBare   = 253
)

// Escape replaces control and unprintable characters with Go escape sequences, and removes credentials. Escaping the
// result again changes nothing.
func Escape(s string) string {
	if s = WithoutCredentials(s); !strings.ContainsFunc(s, unprintable) {
		return s
	}
	var escaped strings.Builder
	for _, r := range s {
		if unprintable(r) {
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

func unprintable(r rune) bool {
	return (r < ' ' || r > '~') && (r == utf8.RuneError || !strconv.IsPrint(r))
}

// Clip escapes s and truncates it to at most limit bytes. Truncated text ends with an ellipsis.
func Clip(s string, limit int) string {
	if s = Escape(s); len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit-len(ellipsis)], "") + ellipsis
}

// Quote puts the start of a user's text in quotes, on one line.
func Quote(s string) string {
	if s = WithoutCredentials(s); len(s) > maxQuoted {
		return strconv.Quote(strings.ToValidUTF8(s[:maxQuoted], "")) + ellipsis
	}
	return strconv.Quote(s)
}

// Name returns a name unquoted, unless the name is empty, very long or unprintable.
func Name(s string) string {
	if s == "" || len(s) > maxBare || strings.ContainsFunc(s, unprintable) {
		return Quote(s)
	}
	return WithoutCredentials(s)
}

// List joins items as a sentence does: "a, b and c".
func List(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// Duration formats d as people write it: 5m, not 5m0s.
func Duration(d time.Duration) string {
	s := d.String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}
