package input

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheInputSplitsOnlyWhereSomethingIsDeployedTwice(t *testing.T) {
	// Each item is "FOLDER KIND PROVIDER [VERSION]", and each cluster lists the indexes of its items.
	for name, test := range map[string]struct{ items, want string }{
		"sibling folders":      {"apps/core resource core; apps/aws resource aws", ". [0 1]"},
		"twins in one folder":  {"a resource aws; a resource aws", ". [0 1]"},
		"twins in two folders": {"a resource aws; b resource aws", "a [0]; b [1]"},
		"settings above and beside": {
			"c/a resource aws; c/b resource aws; . tuning aws; common tuning core", "c/a [0 2 3]; c/b [1 2 3]",
		},
		"a resource and its Deployment": {"a resource aws v2.9.1; b deployment aws v2.9.1-fork", ". [0 1]"},
		"those at different versions":   {"a resource aws v2.9.1; b deployment aws v2.7.1", "a [0]; b [1]"},
		"a Deployment with two resources": {
			"m/a resource aws; m/b resource aws; air deployment aws", "air [2]; m/a [0]; m/b [1]",
		},
		"one folder within another": {"a resource aws; a/b resource aws; a tuning aws", "a [0 2]; a/b [1 2]"},
		"folders of the same name": {
			"aws/dev resource aws; aws/prod resource aws; core/dev resource core; core/prod resource core; " +
				"tunings/prod tuning aws",
			"aws/dev [0 2]; aws/prod [1 3 4]",
		},
	} {
		var objects []*deployed
		for i, text := range strings.Split(test.items, "; ") {
			words := append(strings.Fields(text), "")
			o := &deployed{index: i, scope: Scope{}.Below(filepath.FromSlash(words[0]))}
			if o.identity = words[1] + words[2]; words[1] != "tuning" {
				o.provider, o.version, o.isDeployment = words[2], words[3], words[1] == "deployment"
			}
			objects = append(objects, o)
		}
		var got []string
		clusters := split(objects, 0, ".")
		for i, c := range clusters {
			var indexes []int
			for _, o := range members(clusters)[i] {
				indexes = append(indexes, o.index)
			}
			got = append(got, fmt.Sprint(filepath.ToSlash(c.name), " ", indexes))
		}
		if strings.Join(got, "; ") != test.want {
			t.Errorf("%s: got %q, want %s", name, got, test.want)
		}
	}
}
