package translate

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
)

// The markers from which the CRDs are generated cannot refer to constants, so this test keeps the two equal.
func TestLimitsAreThoseOfTheCRDs(t *testing.T) {
	for path, want := range map[string]float64{
		"providertuning provider maxLength":                        maxLabelLength,
		"providertuning version maxLength":                         maxVersionLength,
		"providertuning concurrency maxProperties":                 MaxSettings,
		"providertuning featureGates maxProperties":                MaxSettings,
		"providertuning flags maxProperties":                       MaxSettings,
		"providertuning removeFlags maxItems":                      MaxSettings,
		"providertuning removeFlags items maxLength":               MaxNameLength,
		"providertuning target properties deployment maxLength":    MaxNameLength,
		"providertuning target properties container maxLength":     maxLabelLength,
		"defaulttuning featureGates maxProperties":                 MaxSettings,
		"defaulttuning providers properties include maxItems":      MaxSettings,
		"providerflagset version maxLength":                        maxVersionLength,
		"providerflagset image maxLength":                          maxImageLength,
		"providerflagset flags maxItems":                           maxDefinitions,
		"providerflagset featureGates maxItems":                    maxDefinitions,
		"providerflagset flags items properties name maxLength":    MaxNameLength,
		"providerflagset flags items properties kinds maxItems":    maxKinds,
		"providerflagset flags items properties default maxLength": maxValueLength,
	} {
		kind, field, _ := strings.Cut(path, " ")
		data, err := os.ReadFile("../../config/schemas/" + kind + "_v1alpha1.json")
		if err != nil {
			t.Fatal(err)
		}
		var node any
		if err := json.Unmarshal(data, &node); err != nil {
			t.Fatal(err)
		}
		for key := range strings.FieldsSeq("properties spec properties " + field) {
			object, _ := node.(map[string]any)
			node = object[key]
		}
		if node != want {
			t.Errorf("%s is %v in the CRD, and %v here", path, node, want)
		}
	}
}
