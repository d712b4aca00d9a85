package input

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"

	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// acceptance is an entry of the configuration's accept list.
type acceptance struct {
	Code   translate.Code `json:"code"`
	Path   string         `json:"path"`
	Reason string         `json:"reason"`
}

// entriesFor returns the indexes of the entries that have a warning's code, and name its file or a folder above it.
func (r *Repository) entriesFor(f Finding) []int {
	// A note that something is not in the repository can make a comparison incomplete.
	if f.Severity != translate.Warning && f.Code != translate.CodeNotInRepository || len(r.config.Accept) == 0 {
		return nil
	}
	covering := r.config.acceptedPaths.Covering(r.tree.RealPath(f.File))
	return filter(covering, func(i int) bool { return r.config.Accept[i].Code == f.Code })
}

// Mark returns a finding with Accepted and Reason set, if the configuration accepts the finding.
func (r *Repository) Mark(f Finding) Finding {
	if entries := r.entriesFor(f); len(entries) > 0 && !f.Accepted && !f.ofMachine {
		f.Accepted, f.Reason = true, r.config.Accept[entries[0]].Reason
	}
	return f
}

// UnusedEntries returns a warning for each entry of the accept list that matches no finding of a result.
// Only a run on the whole repository can tell.
func (r *Repository) UnusedEntries(result *Result) (findings []Finding) {
	if !r.isWhole {
		return nil
	}
	isUsed := map[int]bool{}
	for _, f := range result.Findings {
		for _, i := range r.entriesFor(f) {
			isUsed[i] = true
		}
	}
	for i, at := range r.config.document.Items("accept") {
		if entry := r.config.Accept[i]; !isUsed[i] {
			findings = append(findings, unusedEntry(at, fmt.Sprintf(
				"accept: there is no %s warning in %s; remove the entry",
				text.Name(string(entry.Code)), text.Quote(entry.Path))))
		}
	}
	return findings
}

var globSyntax = regexp.MustCompile(`[\\*?\[\]{}]`)

// Accept adds an entry to the configuration for each file and code among a result's warnings. It returns the name of
// the configuration's file and the number of entries added. Later plans of the repository follow the new entries.
func (r *Repository) Accept(ctx context.Context, result *Result) (file string, added int, err error) {
	var entries []acceptance
	for _, f := range result.Findings {
		// An unused entry is a mistake in the configuration itself, which another entry should not hide.
		if f.Severity != translate.Warning || f.Accepted || f.ofMachine || f.Code == translate.CodeUnusedEntry {
			continue
		}
		path, err := filepath.Rel(r.tree.Root, r.tree.RealPath(f.File))
		if err != nil {
			return "", 0, err
		}
		glob := globSyntax.ReplaceAllString(filepath.ToSlash(path), `\$0`)
		entries = append(entries, acceptance{f.Code, glob, "accepted by check --accept"})
	}
	if entries = unique(entries); len(entries) == 0 {
		return "", 0, nil
	}
	path := r.tree.Has(r.tree.Root, tree.ConfigFiles...)
	if path == "" {
		path = filepath.Join(r.tree.Root, ConfigFile)
	}
	if err := addEntries(ctx, path, entries); err != nil {
		return "", 0, fmt.Errorf("--accept: %w", err)
	}
	r.config, err = readConfig(r.tree)
	return r.tree.Name(path), len(entries), err
}

// addEntries appends to the accept list of a file, which may be missing or hold only comments.
func addEntries(ctx context.Context, path string, entries []acceptance) error {
	f, err := yamledit.OpenMapping(path, "accept")
	if err != nil {
		return err
	}
	root := f.Objects[0]
	list := yamledit.Get(root.Node, "accept")
	for _, entry := range entries {
		item := yamledit.Set(nil, yamledit.String(string(entry.Code)), "code")
		item = yamledit.Set(item, yamledit.String(entry.Path), "path")
		list = yamledit.Append(list, yamledit.Set(item, yamledit.String(entry.Reason), "reason"))
	}
	root.Replace(yamledit.Set(root.Node, list, "accept"))
	_, err = yamledit.Save(ctx, []*yamledit.File{f})
	return err
}
