package upgrade

import (
	"slices"
	"strings"
	"testing"
)

func TestAround(t *testing.T) {
	f := &file{lines: strings.SplitAfter(`kind: Other
---
images:
- name: a
  newTag: v1
- newTag: v2
  # A comment is not a key.
  name: b
  more:
    nested: x
  newName: c
- name: d
---
kind: Other
`, "\n")}
	for name, test := range map[string]struct {
		center       int
		keys, others []int
	}{
		"the first key of an item":   {3, []int{3, 4}, []int{2, 5, 7, 8, 9, 10, 11}},
		"a key in the middle":        {7, []int{7, 8, 5, 10}, []int{9, 4, 11, 3, 2}},
		"a key of the document":      {13, []int{13}, nil},
		"a separator":                {1, nil, nil},
		"a line past the file's end": {20, nil, nil},
	} {
		t.Run(name, func(t *testing.T) {
			keys, others := f.around(test.center)
			if !slices.Equal(keys, test.keys) || !slices.Equal(others, test.others) {
				t.Errorf("got %v and %v, want %v and %v", keys, others, test.keys, test.others)
			}
		})
	}
}
