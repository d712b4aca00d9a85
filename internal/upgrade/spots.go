package upgrade

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// versionToken matches a version, with or without its v, that is not a part of a longer version.
func versionToken(version string) *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^\d.])??(v?` + regexp.QuoteMeta(strings.TrimPrefix(version, "v")) +
		`)(?:$|[^\w.+-]|\.\D|\.$)`)
}

// nameToken matches the name of a flag or a gate, with or without dashes before it.
func nameToken(name string) *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^\w-])-{0,2}(` + regexp.QuoteMeta(name) + `)(?:$|[^\w-])`)
}

// findTokens returns the start and the end of the first group of each match.
func findTokens(text string, token *regexp.Regexp) (found [][]int) {
	for _, match := range token.FindAllStringSubmatchIndex(text, -1) {
		found = append(found, match[2:4])
	}
	return found
}

// find returns the spots of a token in the value at a position, which may go on in lines that are indented further.
func (fs *files) find(at yamledit.Position, token *regexp.Regexp) []spot {
	f, first := fs.open(at.File), max(at.Line, 1)-1
	if first >= len(f.lines) {
		return nil
	}
	spots := slices.DeleteFunc(f.inLine(first, token), func(s spot) bool {
		return utf8.RuneCountInString(s.before()+s.text()) < at.Column
	})
	depth := keyDepth(f.lines[first])
	for line := first + 1; len(spots) == 0 && line < len(f.lines) && indentation(f.lines[line]) > depth; line++ {
		spots = f.inLine(line, token)
	}
	return spots
}

// findVersion returns the spots from which the value at a position gets a provider's version.
func (fs *files) findVersion(at yamledit.Position, version, name string) []spot {
	token := versionToken(version)
	return fs.follow(at, token, nil, func(spots []spot) spot {
		// A list such as aws:v1.2.3;azure:v1.2.3 may have the version more than once.
		isNamed := func(s spot) bool { return strings.HasSuffix(s.before(), name+":") }
		if spots[0].position().Column == at.Column {
			return spots[0]
		}
		return spots[max(0, slices.IndexFunc(spots, isNamed))]
	})
}

// reference matches a variable of Flux, an alias of YAML, or the version that a chart gives its application.
var reference = regexp.MustCompile(`(\$\{\w+|\*[\w-]+|\.Chart\.AppVersion)`)

// follow returns the spot of a token at a position, or else the spots in the definitions that the value refers to.
// A variable's definition wins over its default. seen holds the references on the way.
func (fs *files) follow(at yamledit.Position, token *regexp.Regexp, seen []string, choose func([]spot) spot) []spot {
	direct, references := fs.find(at, token), fs.find(at, reference)
	var spots []spot
	for _, r := range references {
		isLater := len(direct) > 0 && (direct[0].line < r.line || direct[0].line == r.line && direct[0].start < r.start)
		if isLater || slices.Contains(seen, r.text()) || len(spots) > 0 {
			continue
		}
		for _, definition := range fs.definitions(r) {
			spots = append(spots, fs.follow(definition.position(), token, append(seen, r.text()), choose)...)
		}
	}
	// The definitions for other clusters may lie outside the named paths.
	if unlocked := slices.DeleteFunc(slices.Clone(spots), isLocked); len(unlocked) > 0 {
		return unlocked
	}
	if len(spots) == 0 && len(direct) > 0 {
		return []spot{choose(direct)}
	}
	return spots
}

func isLocked(s spot) bool { return s.file.lock != input.Unlocked }

// definitions returns the spots of the names that a reference may stand for.
func (fs *files) definitions(r spot) (spots []spot) {
	var fileNames []string
	var token *regexp.Regexp
	name := strings.TrimLeft(r.text(), "${*")
	switch r.text()[0] {
	case '*':
		fileNames, token = []string{r.file.name}, regexp.MustCompile(`(&`+name+`)\s`)
	case '$':
		fileNames, token = fs.repository.Sources(), regexp.MustCompile(`(?:^|[\s"'{,])(`+name+`)["']?\s*[:=]`)
	default:
		chart, _, _ := strings.Cut(string(filepath.Separator)+r.file.name, filepath.FromSlash("/templates/"))
		fileNames = []string{filepath.Join(strings.TrimPrefix(chart, string(filepath.Separator)), "Chart.yaml")}
		token = regexp.MustCompile(`^(appVersion):`)
	}
	for _, fileName := range fileNames {
		f := fs.open(fileName)
		for line, text := range f.lines {
			if strings.Contains(text, name) || len(fileNames) == 1 {
				spots = append(spots, f.inLine(line, token)...)
			}
		}
	}
	return slices.DeleteFunc(spots, func(s spot) bool { return strings.HasSuffix(s.before(), "${") })
}

// findNewTag returns the spot at which a kustomization gives an image the tag that the image has anyway. Positions do
// not lead there, but the old tag would undo an upgrade.
func (fs *files) findNewTag(name, image, version string) []spot {
	repository, _ := imageref.Split(image)
	f := fs.open(name)
	for line, text := range f.lines {
		if !strings.Contains(text, repository) || !strings.Contains(strings.ToLower(text), "name:") {
			continue
		}
		keys, _ := f.around(line)
		for _, near := range keys {
			if strings.Contains(f.lines[near], "newTag:") {
				return f.inLine(near, versionToken(version))
			}
		}
	}
	return nil
}

var operatorChart = regexp.MustCompile(`(?:/|chart: *["']?)` + manifest.OperatorName)

// findOperator returns the spots of the operator's version. Deployers write a chart's version beside its name, or in
// another object that has the name too, such as an OCIRepository.
func (fs *files) findOperator(at yamledit.Position, version string) []spot {
	token, first := versionToken(version), func(spots []spot) spot { return spots[0] }
	near := func(f *file, center int) []spot {
		keys, others := f.around(center)
		for _, line := range append(keys, others...) {
			if spots := fs.follow(yamledit.Position{File: f.name, Line: line + 1}, token, nil, first); len(spots) > 0 {
				return spots
			}
		}
		return nil
	}
	if spots := near(fs.open(at.File), max(at.Line, 1)-1); len(spots) > 0 {
		return spots
	}
	for _, name := range append([]string{at.File}, fs.repository.Sources()...) {
		f := fs.open(name)
		for line, text := range f.lines {
			if !operatorChart.MatchString(text) {
				continue
			}
			if spots := near(f, line); len(spots) > 0 {
				return spots
			}
		}
	}
	return nil
}
