package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// The last two patches of the last core on the v1beta1 contract.
const (
	v1beta1Core      = "v1.10.9"
	v1beta1CorePatch = "v1.10.10"
)

func TestOperatorAgreesOnWhichVersionsFit(t *testing.T) {
	coreByOperator(t, v1beta1Core)
	offerCore(t, v1beta1CorePatch)
	offerVSphere(t, "v1.13.0", "v1.13.1")
	core, vsphere := coreProvider(v1beta1Core, ""), vsphereProvider("v1.13.0")
	apply(t, vsphere)
	awaitVSphere(t)

	t.Log("Nothing is upgraded while core stays on v1beta1")
	const contract = "could only upgrade the core provider to v1beta2"
	expectRefusal(t, core, vsphere, vsphereProvider("v1.13.1"), "operator-mismatch", contract)
	expectRefusal(t, vsphere, core, coreProvider(v1beta1CorePatch, ""), "operator-mismatch", contract)

	t.Log("Core moves three minor versions at most")
	expectRefusal(t, vsphere, core, coreProvider(newCore, ""), "skipped-minors", "can't skip more than 3 versions")

	t.Log("The operator fetches only from GitHub and GitLab")
	selector := "selector: {matchLabels: {vsphere: v1.13.0}}"
	unusable := strings.Replace(vsphere, selector, "url: https://node.invalid/components.yaml", 1)
	expectRefusal(t, core, vsphere, unusable, "invalid-source", "Only GitHub and GitLab are supported")

	t.Log("Each step that upgrade prints is accepted as one commit")
	out, exit := capiflags(t, "", "upgrade", folderWith(t, core+"---"+vsphere), "--output=json",
		"--operator-version="+operatorVersion, "--to=cluster-api="+newCore, "--to=infrastructure-vsphere="+newVSphere)
	if exit != 0 {
		t.Fatalf("upgrade exits %d: %s%s", exit, out.Stdout, out.Stderr)
	}
	var plan struct {
		Steps []struct {
			Changes []struct{ Provider, To string }
		}
	}
	must(t, json.Unmarshal([]byte(out.Stdout), &plan))
	for _, step := range plan.Steps {
		t.Log(step.Changes)
		for _, change := range step.Changes {
			if change.Provider == "cluster-api" {
				offerCore(t, change.To)
				core = coreProvider(change.To, "")
			} else {
				offerVSphere(t, change.To)
				vsphere = vsphereProvider(change.To)
			}
		}
		apply(t, core+"---"+vsphere)
		awaitInstalled(t, core)
		awaitInstalled(t, vsphere)
		awaitCore(t)
		awaitVSphere(t)
	}
	if core != coreProvider(newCore, "") || vsphere != vsphereProvider(newVSphere) {
		t.Fatalf("the plan ends short of its targets: %+v", plan)
	}

	t.Log("A lower minor version is refused")
	expectRefusal(t, vsphere, core, coreProvider(oldCore, ""), "downgrade", "UnsupportedProviderDowngrade")
}

// expectRefusal edits one provider resource beside the others, and undoes the edit. It fails unless diff has an error
// with the code, and the operator gives the reason and leaves the installed version as it is.
func expectRefusal(t *testing.T, others, before, after, code, reason string) {
	t.Helper()
	status := func(field string) string {
		value, _, _ := unstructured.NestedFieldNoCopy(stored(t, after).Object, "status", field)
		return fmt.Sprint(value)
	}
	awaitInstalled(t, before)
	running := status("installedVersion")
	apply(t, after)
	eventually(t, func() error {
		if conditions := status("conditions"); !strings.Contains(conditions, reason) {
			return fmt.Errorf("the operator does not say %q: %s", reason, conditions)
		}
		return nil
	})
	if got := status("installedVersion"); got != running {
		t.Errorf("the operator went from %s to %s", running, got)
	}
	apply(t, before)
	awaitInstalled(t, before)

	out, exit := capiflags(t, "", "diff", "--operator-version="+operatorVersion,
		folderWith(t, others+"---"+before), folderWith(t, others+"---"+after))
	if exit != 1 || !strings.Contains(out.Stdout, "["+code+"]") {
		t.Errorf("diff exits %d, want the error %s:\n%s%s", exit, code, out.Stdout, out.Stderr)
	}
}

// folderWith returns a new folder with one file of manifests.
func folderWith(t *testing.T, manifests string) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "providers.yaml"), []byte(manifests), 0o600))
	return dir
}
