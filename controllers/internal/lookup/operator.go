package lookup

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/render"
)

// searchPageSize bounds one answer in the search for the operator.
const searchPageSize = 100

// OperatorVersion returns the version of the operator that the cluster runs, or
// zero if that cannot be told. The operator's Deployment has no provider label,
// so it is not cached. It is searched for once, and then read by its name.
func (r Reader) OperatorVersion(ctx context.Context) (operator.Version, error) {
	if key := r.operatorKey.Load(); key != nil {
		var d appsv1.Deployment
		if err := r.API.Get(ctx, *key, &d); client.IgnoreNotFound(err) != nil {
			return "", fmt.Errorf("reading the operator's Deployment: %w", err)
		}
		if version, ok := render.OperatorVersion(&d); ok {
			return version, nil
		}
	}
	for next := ""; ; {
		var page appsv1.DeploymentList
		if err := r.API.List(ctx, &page, client.Limit(searchPageSize), client.Continue(next)); err != nil {
			return "", fmt.Errorf("searching for the operator's Deployment: %w", err)
		}
		for i := range page.Items {
			if version, ok := render.OperatorVersion(&page.Items[i]); ok {
				r.operatorKey.Store(new(client.ObjectKeyFromObject(&page.Items[i])))
				return version, nil
			}
		}
		if next = page.Continue; next == "" {
			return "", nil
		}
	}
}
