package faults

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/controllers"
	"github.com/capiflags/capiflags/test/framework"
)

// unserved is a webhook server that takes handlers and does not listen.
type unserved struct{ webhook.Server }

func (unserved) Start(context.Context) error { return nil }

func TestAnotherManagerRunsTheControllersWithZeroOptions(t *testing.T) {
	m := startManager(t)
	tr := newTrial(t, m)
	tr.Must(m.Stop())

	opts := manager.Options{
		Scheme: runtime.NewScheme(), WebhookServer: unserved{webhook.NewServer(webhook.Options{})},
		Metrics: metricsserver.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: new(true)},
		Cache: cache.Options{
			ByObject: map[client.Object]cache.ByObject{
				&corev1.ConfigMap{}: {Namespaces: map[string]cache.Config{tr.Name: {}}},
			},
		},
	}
	tr.Must(corev1.AddToScheme(opts.Scheme))
	tr.Must(controllers.Configure(&opts))
	mgr, err := manager.New(cluster.Config, opts)
	tr.Must(err)
	tr.Must(controllers.Setup(t.Context(), mgr, controllers.Options{}))
	go func() { _ = mgr.Start(t.Context()) }()

	tr.Must(cluster.Client.Delete(t.Context(), tr.Deployment()))
	tr.Await(framework.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonNoDeployment)
	// The caller's own kind is still mapped, cached and limited to its namespace.
	tr.Must(mgr.GetClient().List(t.Context(), &corev1.ConfigMapList{}, client.InNamespace(tr.Name)))
	if err := mgr.GetClient().List(t.Context(), &corev1.ConfigMapList{}, client.InNamespace("default")); err == nil {
		t.Error("the caller's cache options are gone")
	}
}
