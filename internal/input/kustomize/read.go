package kustomize

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/text"
)

// isURL reports whether an entry names a remote file. Inline YAML that only contains a URL does not.
func isURL(entry string) bool { return IsRemote(entry) && !strings.ContainsAny(entry, "\n ") }

// lacks reports whether an entry names a file or a folder that is remote, missing or outside the repository.
func (k Kustomization) lacks(t *tree.Tree, entry manifest.Document) bool {
	if entry.Text() == "" || strings.ContainsAny(entry.Text(), ":\n") {
		return isURL(entry.Text())
	}
	_, err := t.Resolve(k.Dir, entry.Text())
	return err != nil
}

// read returns the first document of the file that an entry names.
func (b *build) read(l *layer, entry manifest.Document) manifest.Document {
	return append(b.readAll(l, entry), manifest.Document{})[0]
}

// readAll returns the documents that an entry holds, or those of the file that it names.
func (b *build) readAll(l *layer, entry manifest.Document) []manifest.Document {
	if l.lacks(b.Tree, entry) && !l.isGenerator(entry) {
		b.leaveOut(l, entry)
	}
	if isURL(entry.Text()) {
		const format = "%s is not fetched, so what it changes is not checked; copy it into the repository"
		b.report(manifest.Missing(entry, format, text.Quote(entry.Text())))
		return nil
	}
	content := entry
	if path, err := b.Tree.Resolve(l.Dir, entry.Text()); err == nil && entry.Text() != "" {
		data, err := b.Tree.Read(path)
		if err != nil {
			b.fail(entry, "%v", err)
		}
		if IsPointer(data) {
			b.reportPointer(entry)
			return nil
		}
		b.out.Used, content = append(b.out.Used, path), manifest.WholeFile(b.Tree.Name(path), data)
	} else if !strings.ContainsAny(entry.Text(), ":\n") && entry.Text() != "" {
		b.skip(entry, errors.Is(err, fs.ErrNotExist))
		return nil
	}
	documents, err := content.EmbeddedAll()
	if err != nil {
		b.fail(entry, "%v", err)
	}
	return documents
}

// absent is an entry whose file is missing, or else outside the repository.
type absent struct {
	entry   manifest.Document
	missing bool
}

func (a absent) file() string { return a.entry.Position().File }

func (a absent) finding(deploysProvider bool) manifest.Finding {
	switch name := text.Quote(a.entry.Text()); {
	case !a.missing:
		return manifest.Broken(a.entry, "%s is outside the repository, so it is not read and not checked; "+
			"move it in, or run from a folder above both", name)
	case deploysProvider:
		return manifest.Broken(a.entry, "the kustomization does not build, as %s does not exist; "+
			"correct the path, or add the file (the rest is checked without it)", name)
	default:
		return manifest.Missing(a.entry, "%s is not in the repository, so the kustomization is not checked; "+
			"correct the path, or add the file", name)
	}
}

// skip records an entry whose file is missing, or else outside the repository.
func (b *build) skip(entry manifest.Document, missing bool) {
	b.partial, b.absent = true, append(b.absent, absent{entry, missing})
}
