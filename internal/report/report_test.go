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

	"github.com/joshdk/go-junit"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/xeipuuv/gojsonschema"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/report"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

// hostile returns the result for input whose names hold markup and terminal codes.
func hostile(t *testing.T) *input.Result {
	t.Helper()
	file, err := new(yamledit.Reader).Parse("my dir/a<&>\x1b[2J.yaml", []byte(`
apiVersion: capiflags.io/v1alpha1
kind: ProviderTuning
metadata: {name: "]]><a>\e]0;x\a\n"}
spec: {provider: infrastructure-vsphere, version: v1.16.1, flags: {"\e[31m</failure>": 1, v: "[a](b) {0}\u009b"}, "\e": 1}
---
apiVersion: capiflags.io/v1alpha1
kind: ProviderTuning
metadata: {name: fine}
spec: {provider: cluster-api, version: v1.14.0, maxConcurrentReconciles: 20}
`))
	if err != nil {
		t.Fatal(err)
	}
	return input.Gather(providerflags.Builtin(), []*yamledit.File{file}, planner.Policy{}).Plan()
}

func TestTextStaysTextOnATerminal(t *testing.T) {
	result := hostile(t)
	var out, coloured bytes.Buffer
	if err := errors.Join(report.Text(&out, result, report.Palette{}), report.Text(&coloured, result, report.Palette{Enabled: true})); err != nil {
		t.Fatal(err)
	}
	if lines := strings.Count(out.String(), "\n"); lines != 4 || !strings.Contains(coloured.String(), "\x1b[1;31merror") {
		t.Errorf("%d lines:\n%s", lines, coloured.String())
	}
	if err := errors.Join(report.Explain(&out, result), report.JSON(&out, result), report.ExplainJSON(&out, result)); err != nil {
		t.Fatal(err)
	}
	if strings.ContainsAny(out.String(), "\x1b\a\u009b") {
		t.Errorf("%q", out.String())
	}
}

// sarifSchema returns the standard's JSON Schema. The SARIF library holds it
// and does not export it, and its own Validate judges only its own types.
func sarifSchema(t *testing.T) gojsonschema.JSONLoader {
	t.Helper()
	folder, err := exec.Command("go", "list", "-f", "{{.Dir}}", reflect.TypeFor[sarif.Report]().PkgPath()).Output()
	if err != nil {
		t.Fatal(err)
	}
	file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(strings.TrimSpace(string(folder)), "schema.go"), nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	schema, err := types.Eval(token.NewFileSet(), nil, token.NoPos, types.ExprString(file.Decls[0].(*ast.GenDecl).Specs[0].(*ast.ValueSpec).Values[0]))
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
		if verdict, err := gojsonschema.Validate(sarifSchema(t), gojsonschema.NewBytesLoader(out.Bytes())); err != nil || !verdict.Valid() {
			t.Fatal(verdict, err)
		}
		log, err := sarif.FromBytes(out.Bytes())
		if err != nil || len(log.Runs[0].Results) != len(result.Findings) {
			t.Fatal(err)
		}
		for _, r := range log.Runs[0].Results {
			if uri := *r.Locations[0].PhysicalLocation.ArtifactLocation.URI; uri != "my%20dir/a%3C&%3E%1B%5B2J.yaml" || *log.Runs[0].Tool.Driver.Rules[r.RuleIndex].ID != *r.RuleID {
				t.Errorf("%s, %s", uri, *r.RuleID)
			}
		}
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

func TestEveryCodeIsExplained(t *testing.T) {
	page, pageErr := os.ReadFile("../../docs/findings.md")
	source, err := os.ReadFile("../../providerflags/codes.go")
	if err := errors.Join(pageErr, err); err != nil {
		t.Fatal(err)
	}
	if declared := strings.Count(string(source), ` Code = "`); declared != len(providerflags.Codes()) {
		t.Errorf("%d codes are declared, and Codes returns %d", declared, len(providerflags.Codes()))
	}
	for code := range providerflags.Codes() {
		if !strings.Contains(string(page), "| `"+string(code)+"` |") {
			t.Errorf("docs/findings.md lacks %s", code)
		}
	}
}

func TestARepeatedWarningIsWrittenOnceAndEveryErrorIsListed(t *testing.T) {
	var result input.Result
	for _, file := range []string{"a.yaml", "b.yaml", "c.yaml"} {
		for _, severity := range []providerflags.Severity{providerflags.Warning, providerflags.Error} {
			result.Findings = append(result.Findings, input.Finding{
				Finding: providerflags.Finding{Severity: severity, Code: providerflags.CodeCaution, Message: "mind this"},
				Place:   input.Place{Position: yamledit.Position{File: file, Line: 3, Column: 1}},
			})
		}
	}
	var out strings.Builder
	if err := report.Text(&out, &result, report.Palette{}); err != nil {
		t.Fatal(err)
	}
	if got := out.String(); strings.Count(got, "\n") != 4 || !strings.HasPrefix(got, "a.yaml:3:1: warning: mind this (also at b.yaml:3 and 1 more) [caution]\n") {
		t.Error(got)
	}
}
