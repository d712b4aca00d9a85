package controllers

import (
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestCleanTextIsBoundedAndPrints(t *testing.T) {
	if got, want := clean("a\x1b[31m\n\u202eé", 100), `a\x1b[31m\n\u202eé`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text") + string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))
		limit := rapid.IntRange(3, 64).Draw(t, "limit")
		got := clean(text, limit)
		if len(got) > limit || !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool { return !strconv.IsPrint(r) }) {
			t.Fatalf("got %q", got)
		}
		if again := clean(got, limit); again != got {
			t.Fatalf("cleaning %q again gave %q", got, again)
		}
	})
}
