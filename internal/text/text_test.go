package text_test

import (
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/capiflags/capiflags/internal/text"
)

func TestClippedTextIsBoundedAndPrints(t *testing.T) {
	if got, want := text.Clip("a\x1b[31m\n\u202eé", 100), `a\x1b[31m\n\u202eé`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	rapid.Check(t, func(t *rapid.T) {
		input := rapid.String().Draw(t, "text") + string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))
		limit := rapid.IntRange(3, 64).Draw(t, "limit")
		got := text.Clip(input, limit)
		if len(got) > limit || !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool { return !strconv.IsPrint(r) }) {
			t.Fatalf("got %q", got)
		}
		if again := text.Clip(got, limit); again != got {
			t.Fatalf("clipping %q again gave %q", got, again)
		}
	})
}

func TestDurationsLoseOnlyTheirTrailingZeros(t *testing.T) {
	for input, want := range map[string]string{"600s": "10m", "60m": "1h", "90m": "1h30m", "3610s": "1h0m10s", "10s": "10s", "0": "0s", "1.5s": "1.5s"} {
		d, err := time.ParseDuration(input)
		if got := text.Duration(d); err != nil || got != want {
			t.Errorf("%s: got %s, want %s (%v)", input, got, want, err)
		}
	}
}
