package controllers

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/controllers/internal/lookup"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/translate"
)

// Configure adds what [Setup] needs to a manager's scheme, mapper and cache
// options, and keeps what the caller has set.
//
// The cache then holds only providers' Deployments, and of each only what
// rendering needs. A caller that reads Deployments through the same cache
// should give them an entry of its own in Cache.ByObject.
func Configure(opts *manager.Options) error {
	if opts.Scheme == nil {
		opts.Scheme = runtime.NewScheme()
	}
	newMapper := opts.MapperProvider
	if newMapper == nil {
		newMapper = apiutil.NewDynamicRESTMapper
	}
	opts.MapperProvider = func(config *rest.Config, httpClient *http.Client) (meta.RESTMapper, error) {
		others, err := newMapper(config, httpClient)
		return mapper{RESTMapper: others, known: knownKinds()}, err
	}

	if opts.Cache.DefaultWatchErrorHandler == nil {
		opts.Cache.DefaultWatchErrorHandler = explainWatchError
	}
	labelled, err := labels.Parse(translate.ProviderLabel)
	if opts.Cache.ByObject == nil {
		opts.Cache.ByObject = map[client.Object]cache.ByObject{}
	}
	cacheSlim(&opts.Cache, &appsv1.Deployment{}, labelled)
	cacheSlim(&opts.Cache, &v1alpha1.ProviderTuning{}, nil)
	cacheSlim(&opts.Cache, &v1alpha1.ProviderFlagSet{}, nil)
	kinds := runtime.NewSchemeBuilder(appsv1.AddToScheme, corev1.AddToScheme, v1alpha1.AddToScheme)
	return errors.Join(err, kinds.AddToScheme(opts.Scheme))
}

// cacheSlim keeps little of a kind in the cache, unless the caller has options for it.
func cacheSlim(opts *cache.Options, kind client.Object, selector labels.Selector) {
	for configured := range opts.ByObject {
		if reflect.TypeOf(configured) == reflect.TypeOf(kind) {
			return
		}
	}
	// Nothing here changes an object that it has read.
	opts.ByObject[kind] = cache.ByObject{Label: selector, Transform: slim, UnsafeDisableDeepCopy: new(true)}
}

func slim(object any) (any, error) {
	switch o := object.(type) {
	case *appsv1.Deployment:
		return lookup.Slim(o), nil
	case client.Object:
		o.SetManagedFields(nil)
		delete(o.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	}
	return object, nil
}

func explainWatchError(ctx context.Context, r *toolscache.Reflector, err error) {
	if apierrors.IsNotFound(err) {
		err = fmt.Errorf("the CRDs of capiflags are not installed; apply config/crd: %w", err)
	}
	toolscache.DefaultWatchErrorHandler(ctx, r, err)
}

// mapper maps the kinds that capiflags reads without discovery, so it does not
// matter whether or when their CRDs are installed.
type mapper struct {
	meta.RESTMapper

	known meta.RESTMapper
}

func (m mapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	if mapping, err := m.known.RESTMapping(kind, versions...); err == nil {
		return mapping, nil
	}
	return m.RESTMapper.RESTMapping(kind, versions...)
}

func (m mapper) RESTMappings(kind schema.GroupKind, versions ...string) ([]*meta.RESTMapping, error) {
	if mappings, err := m.known.RESTMappings(kind, versions...); err == nil {
		return mappings, nil
	}
	return m.RESTMapper.RESTMappings(kind, versions...)
}

func knownKinds() meta.RESTMapper {
	known := meta.NewDefaultRESTMapper(nil)
	for _, kind := range append(operator.OwnerKinds(),
		appsv1.SchemeGroupVersion.WithKind("Deployment"),
		appsv1.SchemeGroupVersion.WithKind("ReplicaSet"),
		corev1.SchemeGroupVersion.WithKind("Pod"),
		v1alpha1.GroupVersion.WithKind(v1alpha1.ProviderTuningKind),
		v1alpha1.GroupVersion.WithKind(v1alpha1.ProviderFlagSetKind),
	) {
		known.Add(kind, meta.RESTScopeNamespace)
	}
	known.Add(v1alpha1.GroupVersion.WithKind(v1alpha1.DefaultTuningKind), meta.RESTScopeRoot)
	return known
}
