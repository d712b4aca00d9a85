package parity

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/test/framework"
)

const flux = "kustomize-controller"

// bareCRD is a copy of a CRD in a group of its own, which no webhook sees. Only its schema validates it.
type bareCRD struct {
	apiVersion, kind string
	spec             crdSchema
}

func (s *scene) installBare(original *unstructured.Unstructured) bareCRD {
	s.T.Helper()
	var crd apiextensionsv1.CustomResourceDefinition
	s.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(original.Object, &crd))
	group := s.Name + ".example.com"
	bare := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": original.GetAPIVersion(), "kind": original.GetKind(), "spec": original.DeepCopy().Object["spec"],
	}}
	bare.SetName(crd.Spec.Names.Plural + "." + group)
	s.Must(unstructured.SetNestedField(bare.Object, group, "spec", "group"))
	unstructured.RemoveNestedField(bare.Object, "spec", "conversion")
	unstructured.RemoveNestedField(bare.Object, "spec", "names", "shortNames")
	unstructured.RemoveNestedField(bare.Object, "spec", "names", "categories")
	s.Must(cluster.Client.Create(s.Context(), bare))
	version := crd.Spec.Versions[len(crd.Spec.Versions)-1]
	spec := version.Schema.OpenAPIV3Schema.Properties["spec"]
	installed := bareCRD{group + "/" + version.Name, crd.Spec.Names.Kind, spec}
	s.Eventually(func() error {
		return cluster.Client.List(s.Context(), &unstructured.UnstructuredList{Object: map[string]any{
			"apiVersion": installed.apiVersion, "kind": installed.kind + "List",
		}})
	})
	return installed
}

func (s *scene) withSpec(apiVersion, kind string, spec any) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind, "spec": spec}}
	object.SetNamespace(s.Name)
	object.SetName("sample")
	return object
}

// corpusCRD returns the real CRD of a kind, or skips the test.
func corpusCRD(t *testing.T, kind string) *unstructured.Unstructured {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("CAPIFLAGS_CORPUS"), "*-crds@*.yaml"))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		crds, err := framework.Decode(string(text))
		if err != nil {
			t.Fatal(err)
		}
		for _, crd := range crds {
			if found, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind"); found == kind {
				return crd
			}
		}
	}
	t.Skipf("CAPIFLAGS_CORPUS has no CRD for %s", kind)
	return nil
}

func TestOfflineRulesAreThoseOfTheOperatorsCRD(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"InfrastructureProvider", operator.TurtlesKind} {
		t.Run(kind, func(t *testing.T) {
			crd := corpusCRD(t, kind)
			s := newScene(t)
			bare := s.installBare(crd)
			all, refused := mutants(&bare.spec, "spec"), 0
			// The pod affinity types are large and appear four times, so only their first use is tried.
			all = slices.DeleteFunc(all, func(m mutant) bool {
				additional := strings.Contains(m.change, "additionalDeployments[key].")
				return strings.Contains(m.change, "podAntiAffinity.") ||
					additional && strings.Contains(m.change, "podAffinity.")
			})
			for _, m := range all {
				if m.value == nil {
					continue // A CAPIProvider without a spec has no type, which is an error of its own.
				}
				object := s.withSpec(bare.apiVersion, kind, m.value)
				text, err := json.Marshal(object)
				s.Must(err)
				node, err := yamledit.ParseValue("sample", text)
				s.Must(err)
				resource := operator.ReadFromFile(kind, node, operator.Form{})
				findings := slices.DeleteFunc(resource.Validate(nil), func(f translate.Finding) bool {
					// An invalid version is already an error, and is not reported twice.
					return !f.Schema && (f.Severity != translate.Error || f.Field != "spec.version")
				})
				bySchema := slices.ContainsFunc(findings, func(f translate.Finding) bool { return f.Schema })

				switch err := cluster.Client.Create(t.Context(), object, client.DryRunAll); {
				case err == nil && bySchema && !m.isNullEntry():
					t.Errorf("%s: the CRD takes it, but the command says %q", m.change, labelled(findings))
				case err == nil:
				case !apierrors.IsInvalid(err):
					t.Fatalf("%s: %v", m.change, err)
				case len(findings) == 0:
					t.Errorf("%s: the command passes it, but the CRD says %v", m.change, err)
				default:
					refused++
				}
			}
			if t.Logf("%d specs, %d refused", len(all), refused); refused == 0 || refused == len(all) {
				t.Error("the specs do not try both verdicts")
			}
		})
	}
}

// applyAsFlux is the dry run by which Flux decides whether to delete an object and create it again.
func (s *scene) applyAsFlux(object *unstructured.Unstructured, opts ...client.PatchOption) error {
	text, err := json.Marshal(object)
	s.Must(err)
	opts = append(opts, client.FieldOwner(flux), client.ForceOwnership)
	return cluster.Client.Patch(s.Context(), object.DeepCopy(), client.RawPatch(types.ApplyPatchType, text), opts...)
}

// fluxWouldDelete reports whether Flux, with force set, deletes the object after this error.
func fluxWouldDelete(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsConflict(err) || strings.Contains(fmt.Sprint(err), "immutable")
}

func deniedByPrecheck(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), `webhook "precheck`)
}

func TestNoUpdateByFluxIsInvalid(t *testing.T) {
	t.Parallel()
	for name, stored := range map[string]string{
		"providertunings.capiflags.io":                      vsphere + "verbosity: 2",
		"providerflagsets.capiflags.io":                     "provider: acme, version: v1.0.0, partial: true",
		"defaulttunings.capiflags.io":                       "providers: {include: [none]}",
		"infrastructureproviders.operator.cluster.x-k8s.io": "version: v1.16.1",
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			crd := &unstructured.Unstructured{}
			crd.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
			s.Must(cluster.Client.Get(t.Context(), client.ObjectKey{Name: name}, crd))
			bare := s.installBare(crd)
			if bare.spec.Type == "" {
				t.Skip("the real CRD needs CAPIFLAGS_CORPUS")
			}
			object := s.object(bare.kind, "sample", stored)
			s.Must(s.applyAsFlux(object))
			defer func() { _ = cluster.Client.Delete(t.Context(), object) }()
			s.Must(s.applyAsFlux(s.withSpec(bare.apiVersion, bare.kind, object.Object["spec"])))

			all, invalid := mutants(&bare.spec, "spec"), 0
			// These fields only repeat the shapes of others, and would take most of the time.
			all = slices.DeleteFunc(all, func(m mutant) bool {
				return strings.Contains(m.change, "additionalDeployments[key].") ||
					strings.Contains(m.change, "Affinity.")
			})
			for _, m := range all {
				bySchema := s.applyAsFlux(s.withSpec(bare.apiVersion, bare.kind, m.value), client.DryRunAll)
				err := s.applyAsFlux(s.withSpec(object.GetAPIVersion(), bare.kind, m.value), client.DryRunAll)
				if apierrors.IsInvalid(bySchema) {
					invalid++
				}
				// The precheck drops nulls and a flag set's empty strings. An apply turns an emptied map into null.
				dropped := m.isNull() || strings.HasSuffix(m.change, "= map[string]interface {}{}") ||
					bare.kind == "ProviderFlagSet" && strings.HasSuffix(m.change, `= ""`)
				if fluxWouldDelete(err) || !dropped && apierrors.IsInvalid(bySchema) != deniedByPrecheck(err) {
					t.Errorf("%s:\nthe schema alone says %.300v\nwith capiflags it is %.300v", m.change, bySchema, err)
				}
			}
			if t.Logf("%d updates, %d Invalid without capiflags", len(all), invalid); invalid == 0 {
				t.Error("the schema refused no update")
			}

			object.SetLabels(map[string]string{"team": "no spaces allowed"})
			if err := s.applyAsFlux(object, client.DryRunAll); !deniedByPrecheck(err) {
				t.Errorf("a bad label gets %v", err)
			}
		})
	}
}

// futureCRD has rules that capiflags has never heard of, and lacks one that it knows.
const futureCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: capiproviders.turtles-capi.cattle.io}
spec:
  group: turtles-capi.cattle.io
  names: {kind: CAPIProvider, plural: capiproviders}
  scope: Namespaced
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              type: {type: string, x-kubernetes-validations: [{rule: self == oldSelf, message: type is immutable}]}
              channel: {type: string, enum: [stable, beta]}
              manager: {type: object, x-kubernetes-preserve-unknown-fields: true}
`

func TestPrecheckFollowsTheInstalledCRD(t *testing.T) {
	s := newScene(t)
	crds, err := framework.Decode(futureCRD)
	s.Must(err)
	s.Must(cluster.Client.Create(t.Context(), crds[0]))
	provider := func(spec string) *unstructured.Unstructured {
		object := s.object(operator.TurtlesKind, "vsphere", spec)
		object.SetAPIVersion(operator.TurtlesGroup + "/v1alpha1")
		return object
	}
	s.Eventually(func() error { return s.applyAsFlux(provider("type: infrastructure")) })

	for spec, says := range map[string]string{
		"type: bootstrap":                        "spec.type",
		"type: infrastructure, channel: nightly": `"stable", "beta"`,
	} {
		err := s.applyAsFlux(provider(spec), client.DryRunAll)
		if fluxWouldDelete(err) || !deniedByPrecheck(err) || !strings.Contains(err.Error(), says) {
			t.Errorf("%s gets %v", spec, err)
		}
	}
	const partial = "manager: {leaderElection: {leaderElect: true}}"
	s.Must(s.applyAsFlux(provider("type: infrastructure, channel: beta, " + partial)))
}

func TestManagerMayPatchResourcesOnlyInADryRun(t *testing.T) {
	s := newScene(t)
	for _, object := range []*unstructured.Unstructured{
		s.object("InfrastructureProvider", "vsphere", "version: v1.16.1"),
		s.object("ProviderTuning", "vsphere", vsphere),
	} {
		s.Must(s.applyAsFlux(object))
		annotate := func(dryRun string) error {
			_, err := cluster.Kubectl(t.Context(), "", "annotate", object.GetKind()+"."+object.GroupVersionKind().Group,
				object.GetName(), "a=b", "--namespace", s.Name, "--as", framework.ManagerUser, "--dry-run="+dryRun)
			return err
		}
		s.Must(annotate("server"))
		s.WantText(fmt.Sprint(annotate("none")), "only in a dry run")
	}
}

// The record is the only thing that capiflags adds to a Deployment and that the API server limits.
func TestRecordNeverMakesADeploymentInvalid(t *testing.T) {
	s := newScene(t)
	const generic = "--max-concurrent-reconciles=5"
	withRoom := func(room int) *appsv1.Deployment {
		d := s.VSphere(generic)
		d.Annotations = map[string]string{"a": strings.Repeat("x", validation.TotalAnnotationSizeLimitB-1-room)}
		return d
	}
	// The first apply makes a new record, and the second finds the stored one.
	for _, stored := range []*appsv1.Deployment{s.VSphere(), s.VSphere(generic)} {
		s.Must(cluster.Apply(t.Context(), stored, flux))
		for room := 0; room < 4096; room += 256 {
			if err := cluster.Apply(t.Context(), withRoom(room), flux, client.DryRunAll); err != nil {
				t.Errorf("with room for %d bytes of annotations: %.300v", room, err)
			}
		}
	}
}
