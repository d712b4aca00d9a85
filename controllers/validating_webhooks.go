package controllers

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/providerflags"
)

// validator refuses settings that cannot work. It rejects only the errors that
// a request brings in: denying a stored resource would stop its controller
// from annotating it, and its owner from mending or deleting it.
type validator struct {
	reader   reader
	renderer renderer
	warnOnly bool
	// skip is the manager's own namespace.
	skip string
}

// judge returns the findings on one resource, given as JSON.
type judge func(ctx context.Context, namespace string, object []byte) (providerflags.Findings, error)

// resource is what all the validated kinds have in common.
type resource struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     map[string]any    `json:"spec"`
}

func (v *validator) tuning(ctx context.Context, req admission.Request) admission.Response {
	return failClosed(v.review(ctx, req, v.judgeTuning))
}

func (v *validator) flagSet(ctx context.Context, req admission.Request) admission.Response {
	return failClosed(v.review(ctx, req, v.judgeFlagSet))
}

func (v *validator) provider(ctx context.Context, req admission.Request) admission.Response {
	response, err := v.review(ctx, req, v.judgeProvider)
	if err != nil {
		return passOver(ctx, err)
	}
	return response
}

func (v *validator) review(ctx context.Context, req admission.Request, judge judge) (admission.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, readBudget(ctx))
	defer cancel()
	var next, old resource
	update := len(req.OldObject.Raw) > 0
	err := json.Unmarshal(req.Object.Raw, &next)
	if err == nil && update {
		err = json.Unmarshal(req.OldObject.Raw, &old)
	}
	if err != nil {
		return admission.Response{}, fmt.Errorf("decoding the request: %w", err)
	}
	if update && (next.Metadata.DeletionTimestamp != nil || reflect.DeepEqual(next.Spec, old.Spec)) {
		return admission.Allowed(""), nil
	}

	findings, err := judge(ctx, req.Namespace, req.Object.Raw)
	if err != nil {
		return admission.Response{}, err
	}
	if update && findings.Rejected() {
		before, err := judge(ctx, req.Namespace, req.OldObject.Raw)
		if err != nil {
			return admission.Response{}, err
		}
		findings = excuse(findings, before, !reflect.DeepEqual(next.Spec["version"], old.Spec["version"]))
	}
	lenient := v.warnOnly || next.Metadata.Annotations[v1alpha1.ValidationAnnotation] == v1alpha1.ValidationWarn ||
		update && req.Kind.Group != v1alpha1.GroupVersion.Group && onlyPins(next, old)
	var rejected, warned providerflags.Findings
	for _, f := range findings {
		if f.Severity == providerflags.Error && (!lenient || f.Privileged()) {
			rejected = append(rejected, f)
		} else if f.Severity != providerflags.Note {
			warned = append(warned, f)
		}
	}
	return verdict(req, rejected).WithWarnings(warningsOf(warned)...), nil
}

// onlyPins reports whether an update does no more than fill in the version, as
// the operator does. Denying that would make it retry without end.
func onlyPins(next, old resource) bool {
	if version, _ := old.Spec["version"].(string); version != "" {
		return false
	}
	unpinned := map[string]any{"version": next.Spec["version"]}
	for key, value := range old.Spec {
		if key != "version" {
			unpinned[key] = value
		}
	}
	return reflect.DeepEqual(next.Spec, unpinned)
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// excuse turns into warnings the errors that were there before. A message
// holds the value and the release, so it tells a new bad value from the old
// one, unless the release is another too.
func excuse(findings, before providerflags.Findings, otherRelease bool) providerflags.Findings {
	identify := func(f providerflags.Finding) providerflags.Finding {
		if otherRelease {
			f.Message = ""
		} else {
			// Taking one item out of a list renumbers the rest.
			f.Field = listIndex.ReplaceAllString(f.Field, "[]")
		}
		return f
	}
	known := map[providerflags.Finding]bool{}
	for _, f := range before {
		known[identify(f)] = true
	}
	findings = slices.Clone(findings)
	for i, f := range findings {
		if f.Severity == providerflags.Error && known[identify(f)] {
			findings[i].Severity = providerflags.Warning
		}
	}
	return findings
}

func verdict(req admission.Request, rejected providerflags.Findings) admission.Response {
	if len(rejected) == 0 {
		return admission.Allowed("")
	}
	rejections.WithLabelValues(req.Kind.Kind).Inc()
	details := &metav1.StatusDetails{Group: req.Kind.Group, Kind: req.Kind.Kind, Name: req.Name}
	var lines []string
	for _, f := range rejected[:min(len(rejected), maxRejections)] {
		cause := metav1.StatusCause{Type: metav1.CauseTypeFieldValueInvalid, Field: clean(f.Field, maxName), Message: clean(f.Message, maxMessage)}
		details.Causes = append(details.Causes, cause)
		lines = append(lines, clean(f.String(), maxName+maxMessage))
	}
	if more := len(rejected) - maxRejections; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	// The denial must stay Forbidden. Flux with force takes Invalid for an
	// immutable field, and deletes the object.
	response := admission.Denied(strings.Join(lines, "\n"))
	response.Result.Details = details
	return response
}
