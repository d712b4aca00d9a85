package integration

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/test/framework"
)

const (
	learnTimeout = 10 * time.Second
	probePod     = "capiflags-probe"
	acmeProvider = "infrastructure-acme"
	acmeImage    = "example.com/acme:nightly"
)

// probeNode is a node for one namespace's probe Pods. It runs a pflag program
// in place of the image, and serves its output to the API server as a kubelet does.
type probeNode struct {
	*framework.Namespace

	mu sync.Mutex
	// workers is the flag that the image has at present, and also its ID.
	workers string
	// stuck, if set, is the state in which the containers stay.
	stuck *corev1.ContainerState
	pods  []*corev1.Pod
	logs  map[string]string
}

func startProbeNode(t *testing.T, stuck *corev1.ContainerState) *probeNode {
	t.Helper()
	n := &probeNode{Namespace: parallel(t), workers: "widget-concurrency", stuck: stuck, logs: map[string]string{}}
	if cluster.Kubelet != nil {
		cluster.Kubelet.Hold(n.Name)
	}
	kubelet := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n.mu.Lock()
		defer n.mu.Unlock()
		_, _ = io.WriteString(w, n.logs[path.Base(r.URL.Path)])
	}))
	t.Cleanup(kubelet.Close)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.Name}}
	node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "127.0.0.1"}}
	node.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(kubelet.Listener.Addr().(*net.TCPAddr).AddrPort().Port())
	n.Must(cluster.Client.Create(t.Context(), node))

	fromCache := &client.ListOptions{Namespace: n.Name, Raw: &metav1.ListOptions{ResourceVersion: "0"}}
	pods, err := cluster.Client.Watch(t.Context(), &corev1.PodList{}, fromCache)
	n.Must(err)
	go func() {
		for e := range pods.ResultChan() {
			if pod, ok := e.Object.(*corev1.Pod); ok && e.Type == watch.Added && pod.Name == probePod {
				n.run(t.Context(), pod)
			}
		}
	}()
	return n
}

func (n *probeNode) run(ctx context.Context, pod *corev1.Pod) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.pods = append(n.pods, pod.DeepCopy())
	for _, c := range pod.Spec.Containers {
		flags := pflag.NewFlagSet("manager", pflag.ContinueOnError)
		flags.Int(n.workers, 1, "Workers")
		flags.Bool("leader-elect", false, "Elect a leader")
		flags.Bool("secret", false, "")
		n.logs[c.Name] = fmt.Sprintln(errors.Join(flags.MarkHidden("secret"), flags.Parse(c.Args))) + flags.FlagUsages()
		state := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 2}}
		if n.stuck != nil {
			state = *n.stuck
		}
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{
			Name: c.Name, ImageID: n.workers, State: state,
		})
	}
	// If either request fails, the probe never ends and the test times out.
	_ = cluster.Client.SubResource("binding").Create(ctx, pod.DeepCopy(), &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: corev1.ObjectReference{Name: n.Name},
	})
	_ = cluster.Client.Status().Patch(ctx, pod, client.MergeFrom(n.pods[len(n.pods)-1]))
}

func (n *probeNode) probes() []*corev1.Pod {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.pods)
}

// install adds a provider that the catalog lacks, with credentials that no probe may get.
func (n *probeNode) install() {
	d := framework.Deployment(n.Name, framework.VSphereDeployment, acmeProvider, acmeImage, "--leader-elect",
		"--secret")
	pod := &d.Spec.Template.Spec
	pod.ServiceAccountName, pod.ImagePullSecrets = "manager", []corev1.LocalObjectReference{{Name: "registry"}}
	pod.Volumes = []corev1.Volume{{Name: "credentials"}}
	pod.Containers[0].Env = []corev1.EnvVar{{Name: "PASSWORD", Value: "x"}}
	n.Install(d)
}

func (n *probeNode) tune() {
	n.Tune(framework.Spec{Provider: acmeProvider, MaxConcurrentReconciles: new(int32(20))})
}

func (n *probeNode) flagSets() []v1alpha1.ProviderFlagSet {
	var sets v1alpha1.ProviderFlagSetList
	n.Must(cluster.Client.List(n.Context(), &sets, client.InNamespace(n.Name)))
	return sets.Items
}

func (n *probeNode) awaitNoProbe() {
	n.Eventually(func() error {
		err := cluster.Client.Get(n.Context(), client.ObjectKey{Namespace: n.Name, Name: probePod}, &corev1.Pod{})
		if !apierrors.IsNotFound(err) {
			return errors.Join(errors.New("the probe Pod is still there"), err)
		}
		return nil
	})
}

func TestManagerLearns(t *testing.T) {
	restartManager(t, "--learn", "--learn-timeout="+learnTimeout.String())
	t.Run("an unknown provider once, and keeps the flag set while it is used", testLearnsOnce)
	t.Run("a tag again after it has moved", testFollowsAMovedTag)
	t.Run("a fork that keeps upstream's tag", testLearnsAFork)
	t.Run("a user's flag set wins", testUsersFlagSetWins)
	for reason, state := range map[string]*corev1.ContainerState{
		v1alpha1.ReasonImagePullFailed: {Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull"}},
		v1alpha1.ReasonProbeTimedOut:   {Running: &corev1.ContainerStateRunning{}},
	} {
		t.Run("a failed probe reports "+reason, func(t *testing.T) {
			n, start := startProbeNode(t, state), time.Now()
			n.install()
			n.tune()
			waiting := n.Await(framework.TuningName, v1alpha1.ConditionApplied, v1alpha1.ReasonUnknownRelease)
			if framework.Condition(waiting, v1alpha1.ConditionStalled).Type != "" &&
				framework.Condition(waiting, v1alpha1.ConditionLearnt).Type == "" {
				t.Error("the tuning is stalled while the probe runs")
			}
			n.Await(framework.TuningName, v1alpha1.ConditionLearnt, reason)
			n.Await(framework.TuningName, v1alpha1.ConditionStalled, v1alpha1.ReasonUnknownRelease)
			n.AwaitEvent(reason, "tried again later")
			status(t, admin(), "-n", n.Name).expect(t, 1, reason, "[probe-failed]")
			n.awaitNoProbe()
			probes, sets, generation := len(n.probes()), len(n.flagSets()), n.Deployment().Generation
			if probes > 1+int(time.Since(start)/learnTimeout) || sets > 0 || generation != 1 {
				t.Errorf("%d probes left %d flag sets and generation %d", probes, sets, generation)
			}
			n.Untune() // Only the Event is left to show the failure.
			status(t, admin(), "-n", n.Name).expect(t, 0, reason, "[probe-failed]")
		})
	}
}

func testLearnsOnce(t *testing.T) {
	n := startProbeNode(t, nil)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: n.Name}}
	n.Must(cluster.Client.Patch(t.Context(), namespace, client.RawPatch("application/merge-patch+json",
		[]byte(`{"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}`))))
	start := time.Now()
	n.install()
	n.AwaitEvent(v1alpha1.ReasonLearnt, "learned 3 flags")
	n.awaitNoProbe()
	// On a busy machine a probe may time out, and the manager then waits as long again before it repeats the rounds.
	probes, mayHaveRepeated := len(n.probes()), time.Since(start) >= 2*learnTimeout
	if probes != 2 && !mayHaveRepeated {
		t.Errorf("%d probe Pods ran, want one for each round", probes)
	}
	if generation := n.Deployment().Generation; generation != 1 {
		t.Errorf("learning alone took the Deployment to generation %d", generation)
	}
	for _, pod := range n.probes() {
		spec := pod.Spec
		if len(pod.Labels)+len(spec.Volumes)+len(spec.Containers[0].Env) > 0 || *spec.AutomountServiceAccountToken ||
			spec.ServiceAccountName == "manager" || len(spec.ImagePullSecrets) != 1 {
			t.Errorf("the probe Pod is %+v", pod)
		}
	}

	n.tune()
	n.AwaitArgs([]string{"--leader-elect", "--secret", "--widget-concurrency=20"})
	status := n.Await(framework.TuningName, v1alpha1.ConditionLearnt, v1alpha1.ReasonLearnt).Status
	if status.Confidence != "Verified" {
		t.Errorf("the confidence is %s", status.Confidence)
	}
	typo := framework.Flags("widget-concurency", "2")
	typo.Provider = acmeProvider
	n.WantDenied(n.TryTuning(framework.TuningName, typo), "widget-concurrency")

	// An upgrade by the operator deletes and recreates the Deployment. The very first render has the learned flag.
	set := n.flagSets()[0]
	n.Must(cluster.Client.Delete(t.Context(), n.Deployment()))
	n.install()
	n.WantArgs(n.Deployment(), []string{"--leader-elect", "--secret", "--widget-concurrency=20"})
	if sets := n.flagSets(); len(sets) != 1 || sets[0].UID != set.UID {
		t.Errorf("the flag sets are %v", sets)
	}

	n.Must(cluster.Client.Delete(t.Context(), n.Deployment()))
	n.Eventually(func() error {
		if len(n.flagSets()) > 0 {
			return errors.New("the unused flag set is still there")
		}
		return nil
	})
	if more := len(n.probes()) - probes; more > 0 {
		t.Errorf("%d probe Pods ran after the image was learned", more)
	}
}

func testFollowsAMovedTag(t *testing.T) {
	n := startProbeNode(t, nil)
	n.install()
	n.tune()
	n.AwaitArgs([]string{"--leader-elect", "--secret", "--widget-concurrency=20"})

	n.mu.Lock()
	n.workers = "gadget-concurrency"
	n.mu.Unlock()
	d := n.Deployment()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: n.Name, Name: "restarted", Labels: d.Spec.Selector.MatchLabels},
		Spec:       d.Spec.Template.Spec,
	}
	pod.Spec.NodeName = n.Name
	n.Must(cluster.Client.Create(t.Context(), pod))
	n.Must(cluster.Client.Status().Patch(t.Context(), pod, client.RawPatch("application/merge-patch+json",
		[]byte(`{"status": {"containerStatuses": [{"name": "manager", "imageID": "gadget-concurrency"}]}}`))))
	n.Must(cluster.Client.Status().Patch(t.Context(), d,
		client.RawPatch("application/merge-patch+json", []byte(`{"status": {"replicas": 9}}`))))

	n.AwaitArgs([]string{"--leader-elect", "--secret", "--gadget-concurrency=20"})
	if sets := n.flagSets(); len(sets) != 1 || sets[0].Annotations[v1alpha1.ImageIDAnnotation] != "gadget-concurrency" {
		t.Errorf("the flag sets are %v", sets)
	}
}

func testLearnsAFork(t *testing.T) {
	n := startProbeNode(t, nil)
	install := func(name, repository string) {
		url := "https://github.com/" + repository + "/releases/latest/components.yaml"
		owner := framework.OperatorResource("InfrastructureProvider", n.Name, name, map[string]any{
			"version": framework.VSphereVersion, "fetchConfig": map[string]any{"url": url},
		})
		n.Must(cluster.Client.Create(t.Context(), owner))
		d := n.VSphere()
		d.Spec.Template.Spec.Containers[0].Args = []string{"--leader-elect"}
		n.Install(framework.OwnedBy(d, owner))
	}
	forkOnly := framework.Flags("widget-concurrency", "5")
	install("upstream", "kubernetes-sigs/cluster-api-provider-vsphere")
	n.Tune(framework.Spec{})
	n.Await(framework.TuningName, v1alpha1.ConditionApplied, v1alpha1.ReasonApplied)
	n.WantDenied(n.TryTuning(framework.TuningName, forkOnly), "widget-concurrency")
	if probes := len(n.probes()); probes > 0 {
		t.Errorf("upstream's release got %d probe Pods", probes)
	}

	n.Must(cluster.Client.Delete(t.Context(), n.Deployment()))
	install("fork", "acme/cluster-api-provider-vsphere")
	n.AwaitEvent(v1alpha1.ReasonLearnt, "learnt")
	n.Tune(forkOnly)
	n.AwaitArgs([]string{"--leader-elect", "--widget-concurrency=5"})
}

func testUsersFlagSetWins(t *testing.T) {
	n := startProbeNode(t, nil)
	n.install()
	n.tune()
	n.AwaitArgs([]string{"--leader-elect", "--secret", "--widget-concurrency=20"})
	n.Must(cluster.Client.Create(t.Context(), &v1alpha1.ProviderFlagSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: n.Name, Name: "mine"},
		Spec: v1alpha1.ProviderFlagSetSpec{Provider: acmeProvider, Version: "nightly", Flags: []v1alpha1.Flag{
			{Name: "leader-elect"}, {Name: "secret"},
			{Name: "workers", Type: v1alpha1.TypeInt, Role: v1alpha1.RoleReconciler},
		}},
	}))
	n.AwaitArgs([]string{"--leader-elect", "--secret", "--workers=20"})
}

func TestDeclaredRebuildIsVerifiedForEveryProvider(t *testing.T) {
	ns := parallel(t)
	ns.Install(framework.VSphere(ns.Name, framework.VSphereVersion+"-acme.3"))
	ns.Tune(framework.Workers(20))
	ns.Await(framework.TuningName, v1alpha1.ConditionApplied, v1alpha1.ReasonApplied)
	ns.Kubectl(`
apiVersion: capiflags.io/v1alpha1
kind: ProviderFlagSet
metadata: {name: acme}
spec: {rebuilds: "*:vX.Y.Z-acme.N"}`, "apply", "--filename=-")
	ns.Eventually(func() error {
		if out := ns.Kubectl("", "get", "ptune").Stdout; !strings.Contains(out, "Verified") {
			return errors.New(out)
		}
		return nil
	})
}
