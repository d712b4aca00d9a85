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
		unprintable := func(r rune) bool { return !strconv.IsPrint(r) }
		if len(got) > limit || !utf8.ValidString(got) || strings.ContainsFunc(got, unprintable) {
			t.Fatalf("got %q", got)
		}
		if again := text.Clip(got, limit); again != got {
			t.Fatalf("clipping %q again gave %q", got, again)
		}
	})
}

func TestDurationsLoseOnlyTheirTrailingZeros(t *testing.T) {
	for input, want := range map[string]string{
		"600s": "10m", "60m": "1h", "90m": "1h30m", "3610s": "1h0m10s", "10s": "10s", "0": "0s", "1.5s": "1.5s",
	} {
		d, err := time.ParseDuration(input)
		if got := text.Duration(d); err != nil || got != want {
			t.Errorf("%s: got %s, want %s (%v)", input, got, want, err)
		}
	}
}

//nolint:gosec // The credentials are made up.
func TestCredentialsAreLeftOut(t *testing.T) {
	for input, want := range map[string]string{
		"https://me:pw@example.com/a":                     "https://***@example.com/a",
		"git::https://token@example.com/a?ref=v1":         "git::https://***@example.com/a?ref=v1",
		"https://me:p@ss@example.com/a":                   "https://***@example.com/a",
		"https://me:p/w@example.com/a":                    "https://***@example.com/a",
		"me:pw@example.com/image:v1@sha256:abc":           "me:***@example.com/image:v1@sha256:abc",
		"at http://prometheus:9090?key=abc: refused":      "at http://prometheus:9090?***: refused",
		"example.com/a//b?private_token=abc&ref=v1&sig=d": "example.com/a//b?***&ref=v1&***",
		"--v=ENC[AES256_GCM,data:abc=,type:str] is wrong": "--v=ENC[***] is wrong",
	} {
		if got := text.Escape(input); got != want || text.Escape(got) != got {
			t.Errorf("%s: got %s, want %s", input, got, want)
		}
	}
	for _, input := range []string{
		"example.com:5000/image:v1@sha256:abc", "oci://example.com/chart@sha256:abc", "git@example.com:a/b.git",
		"https://example.com/a@v1", `did you mean "x"? If not, add one`, "clusters/a?/b", "a.yaml:3:4: me@example.com",
	} {
		if got := text.Escape(input); got != input {
			t.Errorf("%s became %s", input, got)
		}
	}
	// Cutting first would leave a password that no longer looks like one.
	long := "https://me:" + strings.Repeat("x", 300) + "@example.com"
	if got := text.Quote(long) + text.Name(long) + text.Clip(long, 50); strings.Contains(got, "xx") {
		t.Error(got)
	}
}
