package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// writeFile replaces a file in one step, and leaves one that is up to date alone.
func writeFile(name string, content []byte) error {
	if old, err := os.ReadFile(name); err == nil && bytes.Equal(old, content) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o750); err != nil {
		return fmt.Errorf("writing %s: %w", name, err)
	}
	// The dot keeps a draft that is left behind out of the embedded catalog.
	draft, err := os.CreateTemp(filepath.Dir(name), ".draft-*")
	if err != nil {
		return fmt.Errorf("writing %s: %w", name, err)
	}
	_, err = draft.Write(content)
	if err = errors.Join(err, draft.Chmod(0o644), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), name)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", name, errors.Join(err, os.Remove(draft.Name())))
	}
	return nil
}
