package lookup

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The field managers of the controllers, which config/rbac/policies.yaml also lists. A patch by
// DefaultsFieldManager tells the webhook to apply the current DefaultTunings to the Deployment.
const (
	FieldManager         = "capiflags"
	DefaultsFieldManager = "capiflags-defaults"
)

const ackFormat = "capiflags rendered with catalog=%d stale=%t"

// WebhookAck is the webhook's reply to a controller's own patch, sent as an admission warning. It lets the
// controller tell an unreachable webhook from a webhook that chose to change nothing.
type WebhookAck struct {
	Received bool
	// Catalog is the revision of the replica that answered.
	Catalog int
	// Stale says that the replica could not read the API server.
	Stale bool
}

func (a WebhookAck) String() string { return fmt.Sprintf(ackFormat, a.Catalog, a.Stale) }

type ackKey struct{}

// ErrNoManagedFields marks a refused patch to a Deployment whose managedFields were cleared. The shipped admission
// policy needs managedFields to see that the patch is empty.
var ErrNoManagedFields = errors.New("the Deployment has no managedFields")

// CallWebhook sends an empty patch so that the webhook renders d, and returns what was stored. Writing the
// arguments here would take the field from the installer, and its next apply would conflict. The client needs an
// [AckCollector].
func CallWebhook(
	ctx context.Context, c client.Client, d *appsv1.Deployment, opts ...client.PatchOption,
) (*appsv1.Deployment, WebhookAck, error) {
	var ack WebhookAck
	reply := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: d.Namespace, Name: d.Name}}
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q}}`, d.ResourceVersion)
	err := c.Patch(context.WithValue(ctx, ackKey{}, &ack), reply, client.RawPatch(types.MergePatchType, patch), opts...)
	if apierrors.IsForbidden(err) {
		// The cache keeps no managedFields, so they are read from the API server.
		var stored appsv1.Deployment
		if c.Get(ctx, client.ObjectKeyFromObject(d), &stored) == nil && len(stored.ManagedFields) == 0 {
			err = errors.Join(err, ErrNoManagedFields)
		}
	}
	return Slim(reply), ack, err
}

// AckCollector is a client's warning handler. It drops every other warning, as
// those may quote a provider's arguments.
type AckCollector struct{}

// HandleWarningHeaderWithContext implements rest.WarningHandlerWithContext.
func (AckCollector) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if ack, ok := ctx.Value(ackKey{}).(*WebhookAck); ok && !ack.Received {
		_, err := fmt.Sscanf(text, ackFormat, &ack.Catalog, &ack.Stale)
		ack.Received = err == nil
	}
}
