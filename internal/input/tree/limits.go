package tree

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/capiflags/capiflags/internal/yamledit"
)

// budget applies the limits on input to the manifests of a repository together.
type budget struct {
	mu      sync.Mutex
	counted map[string]bool
	spent   yamledit.Usage
}

// ErrTooLarge says that a file is past the limit on size, and so was not read.
var ErrTooLarge = fmt.Errorf("it is larger than %d MiB; split it", yamledit.MaxSize>>20)

// IsPastLimit reports whether an error says that one file is past a limit.
func IsPastLimit(err error) bool {
	placed, ok := errors.AsType[*yamledit.Error](err)
	return ok && placed.IsLimit || errors.Is(err, ErrTooLarge)
}

// count charges a file for what was parsed of it, once. A file without a Kubernetes object of a wanted kind is free:
// nothing of it is kept, and a large repository has many such files.
func (t *Tree) count(path string, file *yamledit.File) {
	if !slices.ContainsFunc(file.Objects, func(o *yamledit.Object) bool { return o.Kind != "" }) {
		return
	}
	t.budget.mu.Lock()
	defer t.budget.mu.Unlock()
	if t.budget.counted[path] {
		return
	}
	t.budget.counted[path] = true
	if limit := t.budget.spent.Add(file.Parsed); limit != "" {
		t.Refuse(fmt.Errorf("%s: with this file, the manifests have more than %s; "+
			"name a smaller folder, or exclude the folders that hold no provider", t.Name(path), limit))
	}
}
