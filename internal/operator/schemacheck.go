package operator

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// verbatimInChart are the fields that the operator's chart copies from its values as they are.
// It prints the others through templates, which drop quotes and fill in what is missing.
var verbatimInChart = []string{"additionalDeployments", "deployment", "fetchConfig", "manifestPatches", "patches"}

// Form says how a resource is written, if not as the manifest that the API server gets.
type Form struct {
	// InValues says that the resource is made from the values of the operator's chart.
	InValues bool
	// IsPatch says that another file holds the rest of the resource.
	IsPatch bool
	// LacksPatches says that the chart cannot pass spec.patches on from the resource's entry in its values.
	LacksPatches bool
}

// ReadFromFile is [Read] for a resource that no API server has seen, so [Resource.Validate] also reports what the CRD
// would refuse. In a cluster the installed CRD decides, and that CRD may be of another version.
func ReadFromFile(kind string, node *yaml.Node, form Form) *Resource {
	r := Read(kind, node)
	r.specNode, r.form, r.fromFile = yamledit.Get(node, "spec"), form, true
	return r
}

// servedVersion returns the API version to write for the resource. The operator's first API counts as served unless
// the operator is known to be too new for it.
func (r *Resource) servedVersion() string {
	switch {
	case r.isTurtles:
		return TurtlesAPIVersion
	case r.apiVersion == "v1alpha1" && (r.operator == "" || !r.operator.AtLeast(dropsFirstAPI)):
		return r.apiVersion
	default:
		return APIVersion
	}
}

// withRefusals adds what the CRD of the resource's operator refuses to findings. A field gets one finding: an
// existing error stays, and a warning is replaced.
func (r *Resource) withRefusals(findings translate.Findings) translate.Findings {
	if served := r.servedVersion(); r.fromFile && r.apiVersion != "" &&
		!cmdline.HasPlaceholder(r.apiVersion) && r.apiVersion != served {
		findings = append(findings, schemaError(translate.CodeInvalidField, "apiVersion",
			fmt.Sprintf("the version %s is not served; write %s", text.Name(r.apiVersion), served)))
	}
	if yamledit.IsNull(r.specNode) {
		return findings
	}
	s := operatorSpec()
	if r.isTurtles {
		s = turtlesSpec()
	}
	if r.form.InValues {
		s.fields = maps.Clone(s.fields)
		maps.DeleteFunc(s.fields, func(name string, _ schema) bool { return !slices.Contains(verbatimInChart, name) })
	}
	c := schemaChecker{resource: r, findings: findings}
	c.checkValue(r.specNode, s, "spec")
	return c.findings
}

type schemaChecker struct {
	resource *Resource
	findings translate.Findings
	refusals int
}

// applies reports whether the resource's operator has a field or a rule. An empty version means every release.
func (c *schemaChecker) applies(since Version) bool {
	return since == "" || c.resource.operator.AtLeast(since)
}

// checkValue reports what the CRD refuses in a value and in its children.
func (c *schemaChecker) checkValue(node *yaml.Node, s schema, field string) {
	// A variable may still become any value.
	if cmdline.HasPlaceholder(node.Value) || !c.applies(s.since) || c.refusals >= maxRefusals {
		return
	}
	if wanted := s.mismatch(node); wanted != "" {
		c.refuse(field, "the CRD refuses this value; write "+wanted)
		return
	}
	// The object that a patch changes may have the missing fields.
	if c.resource.form.IsPatch && s.valueType == objectType {
		s.rules, s.required = nil, nil
	}
	for _, rule := range s.rules {
		if problem := rule.check(node); problem != "" && c.applies(rule.since) {
			c.refuse(strings.TrimSuffix(field+"."+rule.field, "."), problem)
		}
	}
	missing := slices.DeleteFunc(slices.Clone(s.required), func(key string) bool { return isSet(node, key) })
	if len(missing) > 0 {
		c.refuse(field, "the CRD requires more fields here; add "+strings.Join(missing, ", "))
	}
	for i, item := range yamledit.Items(node) {
		c.checkValue(item, *s.element, field+"["+strconv.Itoa(i)+"]")
	}
	for key, value := range yamledit.Entries(node) {
		// The API server drops nulls. An unknown field may be one of a newer operator.
		switch child, known := s.fields[key.Value]; {
		case yamledit.IsNull(value):
		case known:
			c.checkValue(value, child, field+"."+key.Value)
		case s.valueType == mapType:
			c.checkValue(value, *s.element, translate.Field(field, key.Value))
		}
	}
}

// maxRefusals keeps a file full of mistakes from flooding the report.
const maxRefusals = 100

func (c *schemaChecker) refuse(field, message string) {
	c.refusals++
	refusal := schemaError(translate.CodeInvalidField, field, message)
	same := func(f translate.Finding) bool { return f.Field == field && f.Code == refusal.Code }
	if i := slices.IndexFunc(c.findings, same); i < 0 {
		c.findings = append(c.findings, refusal)
	} else if c.findings[i].Severity != translate.Error {
		c.findings[i] = refusal
	}
}

const decimal = `[+-]?(\d+\.?\d*|\.\d+)`

var quantityPattern = regexp.MustCompile(`^` + decimal + `([KMGTPE]i|[numkMGTPE]|[eE]` + decimal + `)?$`)

// mismatch says what to write in place of a value of the wrong type or range, or returns "".
// It does not repeat the value, which may be a credential.
func (s schema) mismatch(node *yaml.Node) (wanted string) {
	isScalar := node.Kind == yaml.ScalarNode && !yamledit.IsNull(node)
	isString := isScalar && node.Tag != "!!int" && node.Tag != "!!float" && node.Tag != "!!bool"
	// Text that was substituted for a variable is still tagged as a string, so only quotes count.
	isBare := isScalar && (!isString || node.Style == 0)
	number, isWhole := wholeNumber(node.Value)
	var fits bool
	switch s.valueType {
	case stringType:
		fits, wanted = isString, "a string, in quotes if it looks like a number or a boolean"
	case booleanType:
		_, isBool := yamledit.Bool(node.Value)
		fits, wanted = isBare && isBool, "true or false, without quotes"
	case integerType:
		fits, wanted = isBare && isWhole, "a whole number, without quotes"
		if fits && number < s.least {
			return fmt.Sprintf("%.0f or more", s.least)
		}
	case quantityType:
		fits = isBare && isWhole || isString && quantityPattern.MatchString(node.Value)
		wanted = `a quantity such as 2, 500m, 1Gi or "0.5", with the quotes`
	case listType:
		fits, wanted = node.Kind == yaml.SequenceNode, "a list"
	case mapType, objectType:
		fits, wanted = node.Kind == yaml.MappingNode, "a mapping of keys and values"
	}
	if fits {
		return ""
	}
	return wanted
}

func wholeNumber(value string) (float64, bool) {
	if n, err := strconv.ParseInt(value, 0, 64); err == nil {
		return float64(n), true
	}
	number, err := strconv.ParseFloat(value, 64)
	return number, err == nil && number == math.Trunc(number) && math.Abs(number) <= math.MaxInt64
}
