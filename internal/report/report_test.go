package report_test

import (
	"bytes"
	"errors"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	junit "github.com/joshdk/go-junit"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/xeipuuv/gojsonschema"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/report"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// hostile returns the result for an input whose names contain markup and terminal escape sequences.
func hostile(t *testing.T) *input.Result {
	t.Helper()
	const name = "my dir/a<&>\x1b[2J.yaml"
	dir := t.TempDir()
	err := errors.Join(os.Mkdir(filepath.Join(dir, "my dir"), 0o700), os.WriteFile(filepath.Join(dir, name), []byte(`
apiVersion: capiflags.io/v1alpha1
kind: ProviderTuning
metadata: {name: "]]><a>\e]0;x\a\n"}
spec:
  {provider: infrastructure-vsphere, version: v1.16.1, flags: {"\e[31m</failure>": 1, v: "[a](b) {0}\u009b"}, "\e": 1}
---
apiVersion: capiflags.io/v1alpha1
kind: ProviderTuning
metadata: {name: fine}
spec: {provider: cluster-api, version: v1.14.0, maxConcurrentReconciles: 20}
`), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	options := input.Options{Registry: translate.Builtin(), Dir: dir, Verbatim: true}
	repository, err := input.Load(t.Context(), []string{name}, options)
	if err != nil {
		t.Fatal(err)
	}
	return repository.Plan()
}

func TestEscapeSequencesInTheInputDoNotReachTheTerminal(t *testing.T) {
	result := hostile(t)
	out := bytes.NewBufferString(report.Text(result, report.Palette{}))
	colored := report.Text(result, report.Palette{Enabled: true})
	if lines := strings.Count(out.String(), "\n"); lines != 4 || !strings.Contains(colored, "\x1b[1;31merror") {
		t.Errorf("%d lines:\n%s", lines, colored)
	}
	out.WriteString(report.Explain(result))
	if err := report.WriteJSON(out, []any{report.CheckOf(result), report.Explanations(result)}); err != nil {
		t.Fatal(err)
	}
	if strings.ContainsAny(out.String(), "\x1b\a\u009b") {
		t.Errorf("%q", out.String())
	}
}

// sarifSchema returns the standard's JSON Schema. The SARIF library contains the
// schema but does not export it, and its Validate method accepts only its own types.
func sarifSchema(t *testing.T) gojsonschema.JSONLoader {
	t.Helper()
	folder, err := exec.Command("go", "list", "-f", "{{.Dir}}", reflect.TypeFor[sarif.Report]().PkgPath()).Output()
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(strings.TrimSpace(string(folder)), "schema.go")
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	literal := file.Decls[0].(*ast.GenDecl).Specs[0].(*ast.ValueSpec).Values[0]
	schema, err := types.Eval(token.NewFileSet(), nil, token.NoPos, types.ExprString(literal))
	if err != nil {
		t.Fatal(err)
	}
	return gojsonschema.NewStringLoader(constant.StringVal(schema.Value))
}

func TestSARIFValidatesAgainstItsSchema(t *testing.T) {
	for _, result := range []*input.Result{hostile(t), {}} {
		var out bytes.Buffer
		if err := report.SARIF(&out, result); err != nil {
			t.Fatal(err)
		}
		verdict, err := gojsonschema.Validate(sarifSchema(t), gojsonschema.NewBytesLoader(out.Bytes()))
		if err != nil || !verdict.Valid() {
			t.Fatal(verdict, err)
		}
		log, err := sarif.FromBytes(out.Bytes())
		if err != nil || len(log.Runs[0].Results) != len(result.Findings) {
			t.Fatal(err)
		}
		for _, r := range log.Runs[0].Results {
			uri := *r.Locations[0].PhysicalLocation.ArtifactLocation.URI
			rule := log.Runs[0].Tool.Driver.Rules[r.RuleIndex]
			if uri != "my%20dir/a%3C&%3E%1B%5B2J.yaml" || *rule.ID != *r.RuleID {
				t.Errorf("%s, %s", uri, *r.RuleID)
			}
		}
	}
}

func TestSARIFHasNoLineOrColumnZero(t *testing.T) {
	result := hostile(t)
	result.Findings[0].Line, result.Findings[0].Column = 0, 0
	var out bytes.Buffer
	if err := report.SARIF(&out, result); err != nil {
		t.Fatal(err)
	}
	log, err := sarif.FromBytes(out.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	region := log.Runs[0].Results[0].Locations[0].PhysicalLocation.Region
	if *region.StartLine != 1 || *region.StartColumn != 1 {
		t.Errorf("the finding is at %d:%d, want 1:1", *region.StartLine, *region.StartColumn)
	}
}

func TestJUnitHasACaseForEachObject(t *testing.T) {
	for strict, failed := range map[bool]int{false: 1, true: 2} {
		var out bytes.Buffer
		if err := report.JUnit(&out, hostile(t), strict); err != nil {
			t.Fatal(err)
		}
		suites, err := junit.Ingest(out.Bytes())
		if err != nil || len(suites) != 1 || suites[0].Totals.Tests != 2 || suites[0].Totals.Failed != failed {
			t.Errorf("%v:\n%s", err, out.String())
		}
	}
}

func TestYAMLKeepsTheTypeAndTextOfEveryValue(t *testing.T) {
	var out strings.Builder
	err := report.WriteYAML(&out, map[string]any{"a": "yes", "b": "10", "c": 10_000_000, "d": "\x7f\u009b"})
	if want := "a: \"yes\"\nb: \"10\"\nc: 10000000\nd: \"\\x7F\\x9B\"\n"; err != nil || out.String() != want {
		t.Errorf("got %q, %v; want %q", out.String(), err, want)
	}
}

func TestEveryCodeIsExplained(t *testing.T) {
	page, pageErr := os.ReadFile("../../docs/findings.md")
	files, err := filepath.Glob("../translate/*.go")
	if err := errors.Join(pageErr, err); err != nil {
		t.Fatal(err)
	}
	declared := 0
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		declared += strings.Count(string(source), ` Code = "`)
	}
	if declared != len(translate.Codes()) {
		t.Errorf("%d codes are declared, and Codes returns %d", declared, len(translate.Codes()))
	}
	for code := range translate.Codes() {
		if !strings.Contains(string(page), "| `"+string(code)+"` |") {
			t.Errorf("docs/findings.md lacks %s", code)
		}
	}
}

func TestARepeatedWarningIsWrittenOnceAndEveryErrorIsListed(t *testing.T) {
	var result input.Result
	for _, file := range []string{"a.yaml", "b.yaml", "c.yaml"} {
		for _, severity := range []translate.Severity{translate.Warning, translate.Error} {
			result.Findings = append(result.Findings, input.Finding{
				Finding: translate.Finding{Severity: severity, Code: translate.CodeCaution, Message: "mind this"},
				Place:   input.Place{Position: yamledit.Position{File: file, Line: 3, Column: 1}},
			})
		}
	}
	const first = "a.yaml:3:1: warning: mind this (also at b.yaml:3 and 1 more) [caution]\n"
	got := report.Text(&result, report.Palette{})
	if strings.Count(got, "\n") != 4 || !strings.HasPrefix(got, first) {
		t.Error(got)
	}
}
