package cmdline_test

import (
	"strings"
	"testing"

	"github.com/drone/envsubst/v2"
	"pgregory.net/rapid"

	"github.com/capiflags/capiflags/internal/cmdline"
)

func TestDefaultsAreThoseOfClusterctl(t *testing.T) {
	variables := cmdline.Variables{Placeholders: true}
	for _, s := range []string{
		"plain", "${A:=x}", "${A=x}", "${A:-x}", "${A:=}", "${A:= }", `${A:=""}`, "${A:=:8443}",
		"A=${A:=true},B=${B:=false}", "${A:=${B:=x}-y}", "${A:=a=b,c}",
	} {
		want, err := envsubst.Eval(s, func(string) string { return "" })
		if got, known := variables.AtDefaults(s); err != nil || !known || got != want {
			t.Errorf("%s: got %q, %t; want %q, %v", s, got, known, want, err)
		}
	}
	for _, s := range []string{"${A}", "${ A }", "$(A)", "${A:=$(B)}", "${A:=${B}}", "${A:=x", "${A/a/-}", "$${A:=x}"} {
		if got, known := variables.AtDefaults(s); known {
			t.Errorf("%s: got %q, want an unknown value", s, got)
		}
	}
	if got, known := (cmdline.Variables{Placeholders: true, IgnoreDefaults: true}).AtDefaults("${A:=x}"); known {
		t.Errorf("got %q although defaults are ignored", got)
	}
}

func TestReplacePlaceholders(t *testing.T) {
	for s, want := range map[string]string{
		"${A}-${ A }-${A:=x}": "a-a-a",
		"$${A} $$${A}":        "$${A} $$a",
		"${B:=${A}} ${A^^}":   "${B:=a} ${A^^}",
	} {
		got := cmdline.ReplacePlaceholders(s, func(p cmdline.Placeholder) string {
			if p.Name == "A" {
				return "a"
			}
			return p.Text
		})
		if got != want {
			t.Errorf("%s: got %q, want %q", s, got, want)
		}
	}
}

func TestUnfilledTextKeepsItsBytes(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"${", "${A", "}", "$", ":", "=", ":=", "-", " ", "/", "\\", "é", "😀", "#"})
	rapid.Check(t, func(t *rapid.T) {
		s := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		if got := cmdline.ReplacePlaceholders(s, func(p cmdline.Placeholder) string { return p.Text }); got != s {
			t.Errorf("%q became %q", s, got)
		}
	})
}
