package source

import (
	"bytes"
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

// Cache keeps parsed files across trees whose directory entries have a method
// ContentID() string, as those of a git commit do. The zero Cache is ready. It
// is not safe for concurrent use.
type Cache struct {
	positions *token.FileSet
	files     map[cacheKey]*ast.File
}

type cacheKey struct{ path, content, tags string }

// sourceTree gives the files that a linux/amd64 build would compile.
type sourceTree struct {
	fs    fs.FS
	tags  []string
	cache *Cache
}

func newSourceTree(tree fs.FS, opts Options) *sourceTree {
	cache := opts.Cache
	if cache == nil {
		cache = &Cache{}
	}
	if cache.files == nil {
		*cache = Cache{positions: token.NewFileSet(), files: map[cacheKey]*ast.File{}}
	}
	return &sourceTree{fs: tree, tags: opts.Tags, cache: cache}
}

func (t *sourceTree) goFiles(dir string) ([]*ast.File, error) {
	entries, err := fs.ReadDir(t.fs, dir)
	if err != nil {
		return nil, fmt.Errorf("reading the source tree: %w", err)
	}
	var files []*ast.File
	for _, entry := range entries {
		if entry.IsDir() || !t.mayBuild(entry.Name()) {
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

func (t *sourceTree) mayBuild(name string) bool {
	return strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go")
}

// parse returns nil for a file that build constraints leave out.
func (t *sourceTree) parse(name string, entry fs.DirEntry) (*ast.File, error) {
	key := cacheKey{path: name, tags: strings.Join(t.tags, ",")}
	if identified, ok := entry.(interface{ ContentID() string }); ok {
		key.content = identified.ContentID()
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
	return match || err != nil // the parser words the error better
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
