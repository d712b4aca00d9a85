package lookup

import (
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// WithoutMessage reduces the API server's refusal of a write to its code and reason, so that the error can be logged.
// A schema, an admission policy or another webhook may quote the object, with any credentials that it holds.
func WithoutMessage(err error) error {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return err
	}
	status := metav1.Status{Code: refusal.ErrStatus.Code, Reason: refusal.ErrStatus.Reason}
	status.Message = fmt.Sprintf("the API server answered with code %d and reason %q", status.Code, status.Reason)
	return &apierrors.StatusError{ErrStatus: status}
}
