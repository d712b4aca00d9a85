package operator_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/internal/operator"
)

func TestOwnerIsFoundInEitherGroup(t *testing.T) {
	for _, test := range []struct{ apiVersion, kind, wantGroup string }{
		{"operator.cluster.x-k8s.io/v1alpha2", "CoreProvider", operator.Group},
		{"turtles-capi.cattle.io/v1alpha1", "CAPIProvider", operator.TurtlesGroup},
		{"operator.cluster.x-k8s.io/v1alpha2", "CAPIProvider", operator.TurtlesGroup},
		{"example.com/v1", "CoreProvider", ""},
	} {
		var d appsv1.Deployment
		d.OwnerReferences = []metav1.OwnerReference{{APIVersion: test.apiVersion, Kind: test.kind, Name: "core"}}
		if kind, _ := operator.OwnerOf(&d); kind.Group != test.wantGroup {
			t.Errorf("%s %s: got the group %q, want %q", test.apiVersion, test.kind, kind.Group, test.wantGroup)
		}
	}
}
