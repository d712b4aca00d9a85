package cmdline_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/capiflags/capiflags/internal/cmdline"
)

// The tests of package translate compare Parse with the real parsers.
func TestSplitPairsAFlagWithTheWordAfterIt(t *testing.T) {
	var got []string
	for _, item := range cmdline.Split(strings.Fields("/manager --v 4 --leader-elect --a=b=c word -- -x")) {
		got = append(got, item.Flag()+":"+item.Value())
	}
	if want := []string{":", "v:4", "leader-elect:", "a:b=c", ":", ":", "x:"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	rapid.Check(t, func(t *rapid.T) {
		tokens := rapid.SliceOf(rapid.StringMatching(`-{0,2}[a=]{0,3}`)).Draw(t, "tokens")
		if joined := cmdline.Join(cmdline.Split(tokens)); !slices.Equal(joined, tokens) {
			t.Fatalf("got %q", joined)
		}
	})
}
