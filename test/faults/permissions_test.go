package faults

import (
	"fmt"
	"slices"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/test/framework"
)

func (tr *trial) allowed(right authorizationv1.ResourceAttributes) bool {
	tr.T.Helper()
	review := &authorizationv1.SubjectAccessReview{
		Spec: authorizationv1.SubjectAccessReviewSpec{User: framework.ManagerUser, ResourceAttributes: &right},
	}
	tr.Must(cluster.Client.Create(tr.Context(), review))
	return review.Status.Allowed
}

// without takes one right from the manager while during runs.
func (tr *trial) without(right authorizationv1.ResourceAttributes, during func()) {
	tr.T.Helper()
	role := &rbacv1.ClusterRole{}
	tr.Must(cluster.Client.Get(tr.Context(), client.ObjectKey{Name: framework.ManagerName}, role))
	set := func(rules []rbacv1.PolicyRule, allowed bool) {
		role.Rules = rules
		tr.Must(cluster.Client.Update(tr.Context(), role))
		tr.Eventually(func() error {
			if tr.allowed(right) != allowed {
				return fmt.Errorf("the right to %s %s has not changed yet", right.Verb, right.Resource)
			}
			return nil
		})
	}
	resource := right.Resource
	if right.Subresource != "" {
		resource += "/" + right.Subresource
	}
	var reduced []rbacv1.PolicyRule
	for _, rule := range role.Rules {
		for _, each := range rule.Resources {
			verbs := slices.DeleteFunc(slices.Clone(rule.Verbs), func(verb string) bool {
				return each == resource && verb == right.Verb
			})
			if len(verbs) > 0 {
				reduced = append(reduced, rbacv1.PolicyRule{
					APIGroups: rule.APIGroups, Resources: []string{each}, Verbs: verbs,
				})
			}
		}
	}
	defer set(role.DeepCopy().Rules, true)
	set(reduced, false)
	during()
}

func TestPermissionIsRevoked(t *testing.T) {
	m := startManager(t)
	type right = authorizationv1.ResourceAttributes

	t.Run("to patch Deployments", func(t *testing.T) {
		tr := newTrial(t, m)
		tr.without(right{Group: "apps", Resource: "deployments", Verb: "patch"}, func() {
			tr.Tune(framework.Workers(30))
			tr.WantText(framework.Condition(tr.awaitCause(v1alpha1.ReasonWriteFailed), v1alpha1.ConditionReady).Message,
				"Forbidden", "RBAC")
			tr.WantArgs(tr.Deployment(), tunedArgs(20))
		})
		tr.wantRecovered(30, 3)
	})

	t.Run("to list tunings", func(t *testing.T) {
		tr := newTrial(t, m)
		tr.without(right{Group: "capiflags.io", Resource: "providertunings", Verb: "list"}, func() {
			tr.install()
			tr.WantArgs(tr.Deployment(), tunedArgs(20))
			tr.Untune()
			tr.AwaitEvent(v1alpha1.ReasonReadFailed, "RBAC")
			tr.WantArgs(tr.Deployment(), tunedArgs(20))
		})
		tr.AwaitArgs(installerArgs())
		tr.Tune(framework.Workers(30))
		tr.wantRecovered(30, 4)
	})

	t.Run("to write status", func(t *testing.T) {
		tr := newTrial(t, m)
		status := right{Group: "capiflags.io", Resource: "providertunings", Subresource: "status", Verb: "update"}
		tr.without(status, func() {
			tr.Tune(framework.Workers(30))
			tr.AwaitArgs(tunedArgs(30))
			tr.AwaitEvent(v1alpha1.ReasonWriteFailed, "status")
		})
		tr.wantRecovered(30, 3)
	})

	t.Run("to list pods", func(t *testing.T) {
		tr := newTrial(t, m)
		release := cluster.Kubelet.Hold(tr.Name)
		tr.without(right{Resource: "pods", Verb: "list"}, func() {
			tr.Tune(framework.Workers(30))
			tr.AwaitArgs(tunedArgs(30))
			tr.Eventually(func() error {
				rollout := tr.awaitCause(v1alpha1.ReasonRollingOut).Status.Rollout
				if rollout.Message != "the manager cannot list pods: Forbidden" {
					return fmt.Errorf("the rollout is %+v", rollout)
				}
				return nil
			})
		})
		release()
		tr.wantRecovered(30, 3)
	})
}

func TestServiceAccountHasNoFurtherRights(t *testing.T) {
	tr := &trial{Namespace: cluster.Namespace(t)}
	for _, right := range []authorizationv1.ResourceAttributes{
		{Resource: "secrets", Verb: "get"},
		{Resource: "secrets", Verb: "get", Namespace: framework.ManagerNamespace},
		{Resource: "pods", Subresource: "log", Verb: "get"},
		{Resource: "pods", Subresource: "exec", Verb: "create"},
		{Resource: "pods", Verb: "create"},
		{Group: "apps", Resource: "deployments", Verb: "create"},
		{Group: "apps", Resource: "deployments", Verb: "delete"},
		{Group: "capiflags.io", Resource: "providertunings", Verb: "update"},
		// The manager may patch these, and test/parity shows that a policy limits that to dry runs.
		{Group: "operator.cluster.x-k8s.io", Resource: "coreproviders", Verb: "create"},
		{Group: "operator.cluster.x-k8s.io", Resource: "coreproviders", Verb: "update"},
		{Group: "operator.cluster.x-k8s.io", Resource: "coreproviders", Verb: "delete"},
		{Group: "operator.cluster.x-k8s.io", Resource: "coreproviders", Subresource: "status", Verb: "patch"},
		{Group: "admissionregistration.k8s.io", Resource: "mutatingwebhookconfigurations", Verb: "patch"},
	} {
		if tr.allowed(right) {
			t.Errorf("the manager may %+v", right)
		}
	}
}
