package framework

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Where config/default puts the manager.
const (
	ManagerNamespace = "capiflags-system"
	ManagerName      = "capiflags-manager"
	// ManagerUser is the name under which the API server knows the manager.
	ManagerUser = "system:serviceaccount:" + ManagerNamespace + ":" + ManagerName
)

const crdKind = "CustomResourceDefinition"

// Kustomize builds a folder of the checkout, such as config/default. It needs no cluster.
func Kustomize(ctx context.Context, dir string) ([]*unstructured.Unstructured, error) {
	root, err := Root()
	if err != nil {
		return nil, err
	}
	kustomize, err := Tool("kustomize")
	if err != nil {
		return nil, err
	}
	manifests, err := output(exec.CommandContext(ctx, kustomize, "build", filepath.Join(root, dir)))
	if err != nil {
		return nil, err
	}
	return Decode(manifests)
}

// Decode reads a stream of YAML documents.
func Decode(manifests string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests)); ; {
		var raw runtime.RawExtension
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if len(raw.Raw) == 0 {
			continue
		}
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON(raw.Raw); err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
}

// Install applies config/default. A certificate from envtest stands in for cert-manager,
// and the webhooks call [Cluster.Webhooks]. No manager runs until
// [Cluster.StartManager]. It returns once the admission policies are in force.
// Calling it again undoes edits, such as a revoked right.
func (c *Cluster) Install(ctx context.Context) error {
	converter := runtime.DefaultUnstructuredConverter
	objects, err := Kustomize(ctx, "config/default")
	if err != nil {
		return err
	}
	var webhooks webhookConfigurations
	var others []*unstructured.Unstructured
	for _, object := range objects {
		switch {
		case object.GetKind() == "MutatingWebhookConfiguration":
			err = errors.Join(err, converter.FromUnstructured(object.Object, &webhooks.mutating))
		case object.GetKind() == "ValidatingWebhookConfiguration":
			err = errors.Join(err, converter.FromUnstructured(object.Object, &webhooks.validating))
		case object.GroupVersionKind().Group != "cert-manager.io":
			others = append(others, object)
		}
	}
	if err := errors.Join(err, c.applyAll(ctx, others), c.installWebhooks(&webhooks, c.webhookCert)); err != nil {
		return err
	}
	return c.adoptDeployment(ctx, client.ObjectKey{Namespace: ManagerNamespace, Name: ManagerName})
}

// Adopt takes over an installation that something else made, such as Helm: it
// points our webhooks at [Cluster.Webhooks], and
// makes [Cluster.StartManager] run that Deployment's container.
func (c *Cluster) Adopt(ctx context.Context, deployment client.ObjectKey) error {
	if err := c.adoptDeployment(ctx, deployment); err != nil {
		return err
	}
	return c.injectCA(ctx, c.webhookCert)
}

func (c *Cluster) adoptDeployment(ctx context.Context, key client.ObjectKey) error {
	shipped := &appsv1.Deployment{}
	if err := c.Client.Get(ctx, key, shipped); err != nil {
		return err
	}
	c.mu.Lock()
	c.shipped = shipped
	c.mu.Unlock()
	return c.awaitPolicies(ctx, shipped)
}

// awaitPolicies waits until the API server, which loads admission policies once a second, denies the manager's account
// a patch of its own Deployment and an ordinary Pod. It impersonates the account, so that the manager's requests in the
// audit log do not include these.
func (c *Cluster) awaitPolicies(ctx context.Context, manager *appsv1.Deployment) error {
	config := rest.CopyConfig(c.Config)
	name := manager.Spec.Template.Spec.ServiceAccountName
	config.Impersonate.UserName = "system:serviceaccount:" + manager.Namespace + ":" + name
	account, err := client.New(config, client.Options{Scheme: c.Client.Scheme(), Mapper: c.Client.RESTMapper()})
	if err != nil {
		return err
	}
	deniedBy := func(policy string, err error) error {
		if err == nil || !strings.Contains(err.Error(), "ValidatingAdmissionPolicy '"+policy+"'") {
			return errors.Join(fmt.Errorf("the policy %s is not in force", policy), err)
		}
		return nil
	}
	return Poll(ctx, Timeout, func() error {
		empty := client.RawPatch(types.MergePatchType, []byte("{}"))
		pod := corev1apply.Pod("capiflags-probe", "default").
			WithSpec(corev1apply.PodSpec().WithContainers(corev1apply.Container().WithName("any").WithImage("any")))
		return errors.Join(
			deniedBy("capiflags-deployments", account.Patch(ctx, manager.DeepCopy(), empty, client.DryRunAll)),
			deniedBy("capiflags-probe", account.Apply(ctx, pod, client.FieldOwner("capiflags"), client.DryRunAll)),
		)
	})
}

// InstallCRDs applies only our CRDs, so that nothing validates the resources.
func (c *Cluster) InstallCRDs(ctx context.Context) error {
	root, err := Root()
	if err != nil {
		return err
	}
	objects, err := decodeFiles(filepath.Join(root, "config", "crd", "bases", "*.yaml"))
	if err != nil {
		return err
	}
	return c.applyAll(ctx, objects)
}

// applyAll returns once the kinds of any CRDs among the objects are served.
func (c *Cluster) applyAll(ctx context.Context, objects []*unstructured.Unstructured) error {
	for _, first := range []bool{true, false} {
		for _, object := range objects {
			if (object.GetKind() == "Namespace") != first {
				continue
			}
			if err := c.Apply(ctx, object, Installer, client.ForceOwnership); err != nil {
				return fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
			}
		}
	}
	for _, object := range objects {
		if object.GetKind() == crdKind {
			if err := Poll(ctx, Timeout, func() error { return c.served(ctx, object) }); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Cluster) served(ctx context.Context, crd *unstructured.Unstructured) error {
	group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
	kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
	stored, _, _ := unstructured.NestedStringSlice(crd.Object, "status", "storedVersions")
	if len(stored) == 0 {
		return fmt.Errorf("%s has no stored version", crd.GetName())
	}
	list := &unstructured.UnstructuredList{}
	list.SetAPIVersion(group + "/" + stored[0])
	list.SetKind(kind + "List")
	return c.Client.List(ctx, list, client.Limit(1))
}

// Apply sends object by server-side apply under the given field manager, and
// fills it with the reply. The reply holds other owners' fields, so build a
// new object for the next apply.
func (c *Cluster) Apply(
	ctx context.Context, object client.Object, fieldManager string, opts ...client.ApplyOption,
) error {
	kind, err := c.Client.GroupVersionKindFor(object)
	if err != nil {
		return err
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object.DeepCopyObject())
	if err != nil {
		return err
	}
	applied := &unstructured.Unstructured{Object: content}
	applied.SetGroupVersionKind(kind)
	applied.SetManagedFields(nil)
	applied.SetResourceVersion("")
	delete(applied.Object, "status")
	opts = append(slices.Clip(opts), client.FieldOwner(fieldManager))
	if err := c.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(applied), opts...); err != nil {
		return err
	}
	if u, ok := object.(*unstructured.Unstructured); ok {
		u.Object = applied.Object
		return nil
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(applied.Object, object)
}
