package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// pageSize bounds one answer, as kubectl's --chunk-size does.
const pageSize = "500"

// reader decodes the API server's JSON itself. The typed clients would register
// every built-in kind at the start of every command.
type reader struct {
	client *rest.RESTClient
	gaps   []string
}

func newReader(config *rest.Config) (*reader, error) {
	config = dynamic.ConfigFor(config)
	config.QPS, config.AcceptContentTypes = -1, "application/json"
	client, err := rest.UnversionedRESTClientFor(config)
	return &reader{client: client}, err
}

func (r *reader) request(resource schema.GroupVersionResource, namespace string) *rest.Request {
	root := "/apis"
	if resource.Group == "" {
		root = "/api"
	}
	return r.client.Get().AbsPath(root, resource.Group, resource.Version).
		NamespaceIfScoped(namespace, namespace != "").Resource(resource.Resource)
}

func decode[T any](ctx context.Context, request *rest.Request) (value T, err error) {
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return value, err
	}
	body, _ := result.Raw()
	return value, json.Unmarshal(body, &value)
}

// list reads every page. An empty namespace is all of them.
func list[T any](ctx context.Context, r *reader, resource schema.GroupVersionResource, namespace, selector string) ([]T, error) {
	type page struct {
		Metadata metav1.ListMeta
		Items    []T
	}
	var items []T
	for next := ""; ; {
		p, err := decode[page](ctx, r.request(resource, namespace).
			Param("limit", pageSize).Param("labelSelector", selector).Param("continue", next))
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", resource.GroupResource(), err)
		}
		items = append(items, p.Items...)
		if next = p.Metadata.Continue; next == "" {
			return items, nil
		}
	}
}

// tolerate passes over a kind or an object that is not there, and turns a
// missing right into a gap in the report.
func (r *reader) tolerate(err error, resource schema.GroupVersionResource, consequence string) error {
	switch {
	case apierrors.IsForbidden(err):
		if gap := fmt.Sprintf("you may not read %s, so %s", resource.GroupResource(), consequence); !slices.Contains(r.gaps, gap) {
			r.gaps = append(r.gaps, gap)
		}
		return nil
	case apierrors.IsNotFound(err):
		return nil
	}
	return err
}
