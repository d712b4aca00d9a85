package source

import (
	"bytes"
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Cache shares parsed files between trees, such as the commits of a git repository. It holds only the files whose
// directory entry identifies the content with a string in [fs.FileInfo.Sys]. It is not safe for concurrent use.
type Cache struct {
	positions *token.FileSet
	files     map[cacheKey]*ast.File
}

// NewCache returns an empty cache.
func NewCache() *Cache { return &Cache{positions: token.NewFileSet(), files: map[cacheKey]*ast.File{}} }

type cacheKey struct{ path, content, tags string }

// sourceTree provides the files that a linux/amd64 build would compile.
type sourceTree struct {
	fs    fs.FS
	tags  []string
	cache *Cache
}

// goFiles returns no files for a missing folder.
func (t *sourceTree) goFiles(dir string) ([]*ast.File, error) {
	entries, err := fs.ReadDir(t.fs, dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading the source tree: %w", err)
	}
	var files []*ast.File
	for _, entry := range entries {
		if entry.IsDir() || !isGoSource(entry.Name()) {
			continue
		}
		file, err := t.parse(path.Join(dir, entry.Name()), entry)
		if err != nil {
			return nil, err
		}
		if file != nil {
			files = append(files, file)
		}
	}
	return files, nil
}

func isGoSource(name string) bool {
	return strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go")
}

// parse returns nil for a file that build constraints exclude.
func (t *sourceTree) parse(name string, entry fs.DirEntry) (*ast.File, error) {
	key := cacheKey{path: name, tags: strings.Join(t.tags, ",")}
	if info, err := entry.Info(); err == nil {
		key.content, _ = info.Sys().(string)
	}
	if file, ok := t.cache.files[key]; ok {
		return file, nil
	}
	text, err := fs.ReadFile(t.fs, name)
	if err != nil {
		return nil, fmt.Errorf("reading the source tree: %w", err)
	}
	var file *ast.File
	if t.builds(name, text) {
		if file, err = parser.ParseFile(t.cache.positions, name, text, parser.SkipObjectResolution); err != nil {
			return nil, fmt.Errorf("the source is not valid Go: %w", err)
		}
	}
	if key.content != "" {
		t.cache.files[key] = file
	}
	return file, nil
}

func (t *sourceTree) builds(name string, text []byte) bool {
	context := build.Context{
		GOOS: "linux", GOARCH: "amd64", Compiler: "gc",
		BuildTags: t.tags, ReleaseTags: build.Default.ReleaseTags,
		OpenFile: func(string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(text)), nil },
	}
	match, err := context.MatchFile(path.Split(name))
	return match || err != nil // The parser reports the same problem more clearly.
}

func (t *sourceTree) position(pos token.Pos) string {
	position := t.cache.positions.PositionFor(pos, false)
	return fmt.Sprintf("%s:%d", position.Filename, position.Line)
}

func declaresMain(file *ast.File) bool {
	return file.Name.Name == "main" && slices.ContainsFunc(file.Decls, func(decl ast.Decl) bool {
		fn, ok := decl.(*ast.FuncDecl)
		return ok && fn.Recv == nil && fn.Name.Name == "main"
	})
}
