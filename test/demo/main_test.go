package main

import (
	"strings"
	"testing"
)

func TestDemoShowsTheCrashTheTranslationAndTheRefusal(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), &out); err != nil {
		t.Fatalf("%v\nafter:%s", err, &out)
	}
	rest := out.String()
	for _, want := range []string{
		"unknown flag: --max-concurrent-reconciles", "--vspherevm-concurrency=20\n", "did you mean", "--sync-period=5m",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("no %q in its place:%s", want, &out)
		}
	}
}
