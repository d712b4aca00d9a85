package source

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// discoverMain finds the one manager among a tree's programs. Each test in
// turn narrows the candidates, unless it would leave none.
func discoverMain(tree *sourceTree) (string, error) {
	candidates, err := mainFolders(tree)
	if err != nil {
		return "", err
	}
	if len(candidates) == 0 {
		return "", fmt.Errorf("%w: the source tree has no func main; for a program in another language, learn from its --help", ErrNoProgram)
	}
	startsManager := func(dir string) bool {
		program, err := loadProgram(tree, dir)
		return err == nil && program.startsManager()
	}
	for _, keep := range []func(string) bool{mayBeReleased, startsManager} {
		if kept := slices.DeleteFunc(slices.Clone(candidates), func(dir string) bool { return !keep(dir) }); len(kept) > 0 {
			candidates = kept
		}
	}
	if len(candidates) > 1 {
		return "", fmt.Errorf("%w: %s; name the manager's folder", ErrSeveralPrograms, strings.Join(candidates, ", "))
	}
	return candidates[0], nil
}

func mainFolders(tree *sourceTree) ([]string, error) {
	var dirs []string
	err := fs.WalkDir(tree.fs, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && ignoredByGo(entry.Name()):
			return fs.SkipDir
		case entry.IsDir() || !tree.mayBuild(entry.Name()):
			return nil
		}
		text, err := fs.ReadFile(tree.fs, name)
		if err != nil || !bytes.Contains(text, []byte("func main(")) {
			return err
		}
		// A program that does not parse stays a candidate, so that reading it reports the error.
		if file, err := tree.parse(name, entry); err != nil || file != nil && declaresMain(file) {
			dirs = append(dirs, path.Dir(name))
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("reading the source tree: %w", err)
	}
	slices.Sort(dirs)
	return slices.Compact(dirs), nil
}

func ignoredByGo(folder string) bool {
	return folder == "vendor" || folder == "testdata" || strings.HasPrefix(folder, ".") || strings.HasPrefix(folder, "_")
}

// mayBeReleased leaves out the folders where repositories keep tools and test managers.
func mayBeReleased(dir string) bool {
	return !slices.ContainsFunc(strings.Split(dir, "/"), func(folder string) bool {
		return slices.Contains([]string{"test", "tests", "e2e", "hack", "tools", "docs", "example", "examples"}, folder)
	})
}
