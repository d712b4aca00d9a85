package input

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/capiflags/capiflags/internal/input/helm"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/script"
	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/internal/yamledit/stream"
)

var (
	// foreignFolder matches the folders that hold a tool's state or other projects' code.
	foreignFolder = regexp.MustCompile(`^(?:\..*|node_modules|vendor|venv|site-packages)$`)
	// backupFile matches the copies that editors, sed and patch leave behind, which deploy nothing.
	backupFile = regexp.MustCompile(`(?:\.(?:bak|orig|rej)|~)$`)
	// jobsFolder matches the hidden folders in which people keep workflows and scripts.
	jobsFolder = regexp.MustCompile(`^\.(?:git(?:hub|lab|ea)|forgejo|(?:circle)?ci$|buildkite|woodpecker|azure|` +
		`tekton|taskfiles?|tasks|mise|just|make|scripts|hack|devcontainer)`)
)

// texts returns the providers that commands and markers name in the text files at or below some paths, and the
// warnings for the providers in a form that is not read. built and reported are what the other readers found.
func (l *loader) texts(ctx context.Context, paths, used []string, built []*deployed, reported []manifest.Finding) (
	objects []*deployed, findings []manifest.Finding,
) {
	isUsed := map[string]bool{}
	for _, path := range used {
		isUsed[path] = true
	}
	written := sync.OnceValue(func() map[string][]*deployed { return l.byFile(built) })
	paths = l.textFiles(paths)
	var files sync.Map
	each(ctx, paths, func(path string) {
		if _, isKnown := l.plainTexts.Load(path); isKnown {
			return
		}
		if text, ok := l.textThatMayMatter(path); ok {
			files.Store(path, script.Read(l.tree.Name(path), text, l.scriptEnv(path, isUsed[path], written)))
		}
	})
	var read []*script.File
	for _, path := range paths {
		if f, ok := files.Load(path); ok {
			read = append(read, f.(*script.File))
		}
	}
	installations, findings := script.Resolve(read, func(provider string, at yamledit.Position) bool {
		return slices.ContainsFunc(written()[at.File], func(o *deployed) bool {
			r := l.roleOf(o.Object)
			return r.provider == provider || r.identity == provider
		})
	})
	for _, installation := range installations {
		name := installation.File
		if installation.Index > 0 {
			name = fmt.Sprintf("%s (%d)", name, installation.Index+1)
		}
		scope := Scope{}.Below(filepath.Dir(installation.File)).Build(name, installation.File)
		for _, o := range installation.Objects {
			objects = append(objects, &deployed{Object: o, scope: scope})
		}
	}
	// A file that is not valid YAML has its own warning.
	return objects, slices.DeleteFunc(findings, func(f manifest.Finding) bool {
		return f.Incomplete && slices.ContainsFunc(reported, func(other manifest.Finding) bool {
			return other.Code == translate.CodeUnreadableFile && other.Position.File == f.Position.File
		})
	})
}

// textFiles returns the real paths of the files at or below some paths. Unlike the search for manifests, it includes
// hidden files and the templates of charts. It follows no link, since the target is read under its own name.
func (l *loader) textFiles(paths []string) (files []string) {
	for _, name := range paths {
		root := l.tree.RealPath(name)
		if name == yamledit.StandardInput || l.SkipUnrelated && !tree.IsDir(root) && l.tree.FitsExclude(root) {
			continue
		}
		// The search for manifests has recorded each folder that cannot be read.
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
			switch {
			case entry == nil:
			case entry.Type().IsRegular() && (path == root || !backupFile.MatchString(path)):
				files = append(files, path)
			case entry.IsDir() && path != root &&
				(foreignFolder.MatchString(entry.Name()) && !jobsFolder.MatchString(entry.Name()) ||
					l.tree.Excluded(path)):
				return fs.SkipDir
			}
			return nil
		})
	}
	return unique(files)
}

// buffers saves an allocation for each of the many files that do not matter.
var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// textThatMayMatter returns a file's text, unless the file is binary, excluded or has no word that concerns a provider.
func (l *loader) textThatMayMatter(path string) ([]byte, bool) {
	data, isEdited := l.tree.Edits[path]
	if !isEdited {
		file, err := os.Open(path)
		if err != nil {
			return nil, false
		}
		defer file.Close()
		buffer := buffers.Get().(*bytes.Buffer)
		defer buffers.Put(buffer)
		buffer.Reset()
		const head = 32 << 10
		if _, err := io.CopyN(buffer, file, head); err == nil && !isBinary(buffer.Bytes()) {
			_, _ = io.CopyN(buffer, file, yamledit.MaxSize-head) // What could be read is still worth searching.
		}
		data = buffer.Bytes()
	}
	if !isUTF16(data) && !script.MayMatter(path, data) || l.tree.Excluded(path) {
		return nil, false
	}
	text, err := stream.Decode(path, data)
	return bytes.Clone(text), err == nil // The buffer is used again.
}

func isUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff"))
}

func isBinary(data []byte) bool { return bytes.IndexByte(data, 0) >= 0 && !isUTF16(data) }

// isOnlyText reports whether a named file is a script or the like, which must not be parsed as a manifest.
func (l *loader) isOnlyText(name string) bool {
	path := l.tree.RealPath(name)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || tree.IsManifest(name) {
		return false
	}
	text, mayMatter := l.textThatMayMatter(path)
	return mayMatter && script.IsCode(name, text)
}

// byFile returns the providers and installers by the files in which they or their versions are written.
func (l *loader) byFile(objects []*deployed) map[string][]*deployed {
	files := map[string][]*deployed{}
	for _, o := range filter(objects, func(o *deployed) bool { return l.concernsProvider(o.Object) }) {
		names := []string{o.Position().File}
		if version := o.Get("spec", "version"); version.Exists() {
			names = append(names, version.Position().File)
		}
		for _, step := range o.scope {
			names = append(names, step.File)
		}
		for _, name := range unique(names) {
			files[name] = append(files[name], o)
		}
	}
	return files
}

func (l *loader) scriptEnv(path string, isUsed bool, written func() map[string][]*deployed) script.Env {
	isOtherTool := func(o manifest.Object) bool { return o.APIVersion == "" }
	inChart := slices.ContainsFunc(ancestors(path), func(part string) bool {
		return helm.Owns(filepath.Base(part)) && l.isChart(filepath.Dir(part))
	})
	return script.Env{
		Registry: l.Registry, Path: lookup{loader: l}.FromTop(path), Concerns: l.concernsProvider, InChart: inChart,
		IsRead: inChart || isUsed || l.graph.valuesFiles[path] ||
			tree.IsManifest(path) && slices.ContainsFunc(l.file(path).objects, isOtherTool),
		IsDeployed: func(embedded manifest.Object) bool {
			return slices.ContainsFunc(written()[l.tree.Name(path)], func(o *deployed) bool {
				return o.Kind == embedded.Kind && o.Name() == embedded.Name()
			})
		},
		// A script's working directory is not known, so each folder up to the root is tried.
		Open: func(reference string) (string, []byte) {
			for _, dir := range ancestors(filepath.Dir(path)) {
				if found := l.tree.Has(dir, reference); found != "" {
					data, _ := l.tree.Read(found) // An unreadable file sets nothing.
					text, _ := stream.Decode(found, data)
					return l.tree.Name(found), text
				}
			}
			return "", nil
		},
	}
}
