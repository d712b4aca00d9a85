// Package parity sends the same inputs through the command, the webhooks on a
// real API server, the controller and `capiflags status`, and requires them to agree.
package parity

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/internal/audit"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/test/framework"
)

var (
	cluster *framework.Cluster
	manager *framework.Manager
	command string
)

func TestMain(m *testing.M) {
	os.Exit(framework.Run(m, framework.Options{}, func(ctx context.Context, c *framework.Cluster) (err error) {
		cluster = c
		if err := errors.Join(c.InstallWithLongTimeout(ctx), c.InstallOperatorCRDs(ctx)); err != nil {
			return err
		}
		if command, err = framework.Build(ctx, "capiflags"); err != nil {
			return err
		}
		manager, err = c.StartManager(ctx, "--write-interval=0", "--retry-base-delay=50ms", "--retry-max-delay=500ms",
			"--learn=false")
		if err != nil {
			return err
		}
		return c.AwaitWebhooks(ctx)
	}))
}

// scene is a namespace, and the manifests that have been put there.
type scene struct {
	*framework.Namespace

	objects []client.Object
}

func newScene(t *testing.T) *scene {
	t.Helper()
	t.Parallel()
	return &scene{Namespace: cluster.Namespace(t)}
}

// object returns one of our own kinds. spec is YAML in flow style, without the braces.
func (s *scene) object(kind, name, spec string) *unstructured.Unstructured {
	s.T.Helper()
	apiVersion := "capiflags.io/v1alpha1"
	if strings.HasSuffix(kind, "Provider") {
		apiVersion = "operator.cluster.x-k8s.io/v1alpha2"
	}
	const format = "apiVersion: %s\nkind: %s\nmetadata: {name: %s, namespace: %s}\nspec: {%s}"
	objects, err := framework.Decode(fmt.Sprintf(format, apiVersion, kind, name, s.Name, spec))
	s.Must(err)
	return objects[0]
}

// run gives the command the objects on its standard input, and returns its output and exit code.
func (s *scene) run(objects []client.Object, args ...string) (string, int) {
	s.T.Helper()
	var stdin, stderr strings.Builder
	for _, object := range objects {
		text, err := json.Marshal(object)
		s.Must(err)
		fmt.Fprintf(&stdin, "---\n%s\n", text)
	}
	cmd := exec.CommandContext(s.Context(), command, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin.String()), &stderr
	cmd.Dir, cmd.Env = s.T.TempDir(), []string{"KUBECONFIG=" + cluster.Kubeconfig}
	out, err := cmd.Output()
	if code := cmd.ProcessState.ExitCode(); !slices.Contains([]int{0, 1, 3}, code) {
		s.T.Fatalf("capiflags %s: %v\n%s", args, err, &stderr)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

// check returns the command's errors and warnings on the scene and further objects.
func (s *scene) check(further ...client.Object) translate.Findings {
	s.T.Helper()
	var report struct{ Findings translate.Findings }
	out, _ := s.run(slices.Concat(s.objects, further), "check", "--stock-operator=false", "-o", "json", "-")
	s.Must(json.Unmarshal([]byte(out), &report))
	return withoutNotes(report.Findings)
}

// status returns what `capiflags status` says of the namespace's one provider, and its exit code.
func (s *scene) status(args ...string) (audit.Provider, int) {
	s.T.Helper()
	var report audit.Report
	out, code := s.run(nil, append([]string{"status", "-n", s.Name, "-o", "json"}, args...)...)
	s.Must(json.Unmarshal([]byte(out), &report))
	if len(report.Providers) != 1 {
		s.T.Fatalf("want one provider, got %s", out)
	}
	return report.Providers[0], code
}

// answer is what admission says of a write.
type answer struct {
	sync.Mutex

	denied, warnings []string
}

func (a *answer) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	a.Lock()
	defer a.Unlock()
	a.warnings = append(a.warnings, text)
}

// apply applies an object as kubectl does. Unless it is denied, it joins the scene.
func (s *scene) apply(object client.Object) *answer {
	s.T.Helper()
	said, config := &answer{}, rest.CopyConfig(cluster.Config)
	config.WarningHandlerWithContext = said
	c, err := client.New(config, client.Options{Scheme: cluster.Client.Scheme(), Mapper: cluster.Client.RESTMapper()})
	s.Must(err)
	text, err := json.Marshal(object)
	s.Must(err)
	err = c.Patch(s.Context(), object.DeepCopyObject().(client.Object),
		client.RawPatch("application/apply-patch+yaml", text), client.FieldOwner("kubectl"))
	if status := (*apierrors.StatusError)(nil); errors.As(err, &status) && apierrors.IsForbidden(err) {
		for _, cause := range status.ErrStatus.Details.Causes {
			said.denied = append(said.denied, translate.Finding{Field: cause.Field, Message: cause.Message}.String())
		}
		return said
	}
	s.Must(err)
	if !slices.Contains(s.objects, object) {
		s.objects = append(s.objects, object)
	}
	return said
}

func withoutNotes(findings translate.Findings) translate.Findings {
	return slices.DeleteFunc(findings, func(f translate.Finding) bool { return f.Severity == translate.Note })
}

// texts returns the findings as admission shows them.
func texts(findings translate.Findings) (lines []string) {
	for _, f := range findings {
		lines = append(lines, f.String())
	}
	return lines
}

// labelled returns the findings with their severity and code.
func labelled(findings translate.Findings) (lines []string) {
	for _, f := range withoutNotes(findings) {
		lines = append(lines, fmt.Sprintf("%s %s: %s", f.Severity, f.Code, f))
	}
	return lines
}

func (s *scene) wantSame(who string, command, other []string) {
	s.T.Helper()
	if diff := cmp.Diff(command, other, cmpopts.EquateEmpty(), cmpopts.SortSlices(strings.Compare)); diff != "" {
		s.T.Errorf("%s (+) disagrees with the command (-):\n%s", who, diff)
	}
}
