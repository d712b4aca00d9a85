package evaluate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

// Ref names an object of the input.
type Ref struct {
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

// String returns "Kind namespace/name", quoted if it is not plain text.
func (r Ref) String() string {
	text := strings.TrimSpace(r.Kind + " " + strings.TrimPrefix(r.Namespace+"/"+r.Name, "/"))
	if strings.ContainsFunc(text, func(c rune) bool { return !unicode.IsPrint(c) }) {
		return strconv.Quote(text)
	}
	return text
}

// Place is an object and a position within it.
type Place struct {
	yamledit.Position
	Object Ref `json:"object"`
}

// Finding is a finding and its place.
type Finding struct {
	providerflags.Finding
	Place
}

// String returns the field and the message.
func (f Finding) String() string { return f.Finding.String() }

// Target is a manager, or a resource that was judged alone, and its plan.
type Target struct {
	Place
	// Container is empty for a resource that was judged alone.
	Container string
	Plan      providerflags.Plan
}

// Result is what there is to say about the input.
type Result struct {
	// Findings are in the order of the input.
	Findings []Finding
	Targets  []Target
	// Examined are the objects that were judged, with or without findings.
	Examined []Place
}

// Count returns how many findings have this severity.
func (r *Result) Count(severity providerflags.Severity) int {
	count := 0
	for _, f := range r.Findings {
		if f.Severity == severity {
			count++
		}
	}
	return count
}

func (s *source) place(node *yaml.Node) Place { return Place{s.Position(node), s.ref()} }

func (e *evaluation) examined(s *source) { e.Examined = append(e.Examined, s.place(s.Node)) }

func (e *evaluation) add(s *source, findings ...providerflags.Finding) {
	for _, f := range findings {
		f.Field = s.field(f.Field)
		e.addAt(s, f, yamledit.Locate(s.Node, f.Field))
	}
}

func (e *evaluation) addAt(s *source, f providerflags.Finding, node *yaml.Node) {
	if e.StockOperator && (f.Code == providerflags.CodeTranslated || f.Code == providerflags.CodeDroppedFlag) {
		f.Severity = providerflags.Error
		f.Message += "; with a stock operator the provider would crash, so run `capiflags expand`"
	}
	warnOnly := yamledit.Text(s.Node, "metadata", "annotations", v1alpha1.ValidationAnnotation) == v1alpha1.ValidationWarn
	if warnOnly && f.Severity == providerflags.Error && relaxable(f) {
		f.Severity = providerflags.Warning
	}
	e.Findings = append(e.Findings, Finding{f, s.place(node)})
}

// relaxable reports whether a finding is one of those that admission would let pass.
func relaxable(f providerflags.Finding) bool {
	return !f.Privileged() && f.Subject != providerflags.SubjectDeployment && !slices.Contains([]providerflags.Code{
		providerflags.CodeInvalidField, providerflags.CodeNoDeployment, providerflags.CodeAmbiguousTarget, providerflags.CodeConflict,
	}, f.Code)
}

// sort puts the result in the order of the files, and says each thing once.
func (r *Result) sort(files []*yamledit.File) {
	order := map[string]int{}
	for i, f := range files {
		order[f.Name] = i
	}
	compare := func(a, b Place) int {
		return cmp.Or(cmp.Compare(order[a.File], order[b.File]), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return compare(a.Place, b.Place) })
	slices.SortStableFunc(r.Targets, func(a, b Target) int { return compare(a.Place, b.Place) })
	slices.SortStableFunc(r.Examined, compare)

	type key struct {
		Place
		text string
	}
	seen := map[key]bool{}
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool {
		k := key{f.Place, f.String()}
		repeated := seen[k]
		seen[k] = true
		return repeated
	})
}
