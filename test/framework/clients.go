package framework

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// Access holds one user's credentials.
type Access struct {
	// Config has no rate limit, and discards warnings unless given a handler.
	Config *rest.Config
	// Kubeconfig is the path of a file.
	Kubeconfig string
}

// User returns credentials for a user, who has only the rights that RBAC
// objects give to that name or those groups.
func (c *Cluster) User(name string, groups ...string) (Access, error) {
	user, err := c.plane.AddUser(envtest.User{Name: name, Groups: groups}, nil)
	if err != nil {
		return Access{}, err
	}
	config := user.Config()
	auth := &clientcmdapi.AuthInfo{ClientCertificateData: config.CertData, ClientKeyData: config.KeyData}
	return c.access(strings.TrimSuffix(config.Host, "/"), auth)
}

func (c *Cluster) access(server string, user *clientcmdapi.AuthInfo) (Access, error) {
	const name = "test"
	file := clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{
			name: {Server: server, CertificateAuthorityData: c.plane.APIServer.CA},
		},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: user},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}
	config, err := clientcmd.NewDefaultClientConfig(file, nil).ClientConfig()
	if err != nil {
		return Access{}, err
	}
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	path := c.path("kubeconfig-" + rand.Text())
	return Access{Config: config, Kubeconfig: path}, clientcmd.WriteToFile(file, path)
}

// Output is what a program printed.
type Output struct {
	Stdout, Stderr string
}

// Kubectl runs kubectl as [AdminUser], with stdin as its standard input. A
// failure's error includes its standard error.
func (c *Cluster) Kubectl(ctx context.Context, stdin string, args ...string) (Output, error) {
	return c.runTool(ctx, "kubectl", stdin, args)
}

// Helm runs helm as [AdminUser], with a home of its own. A failure's error
// includes its standard error.
func (c *Cluster) Helm(ctx context.Context, args ...string) (Output, error) {
	return c.runTool(ctx, "helm", "", args)
}

func (c *Cluster) runTool(ctx context.Context, tool, stdin string, args []string) (Output, error) {
	path, err := Tool(tool)
	if err != nil {
		return Output{}, err
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = []string{"KUBECONFIG=" + c.Kubeconfig, "HOME=" + c.dir, "PATH=" + os.Getenv("PATH")}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err = cmd.Run(); err != nil {
		err = fmt.Errorf("%s %s: %w\n%s", tool, strings.Join(args, " "), err, &stderr)
	}
	return Output{Stdout: stdout.String(), Stderr: stderr.String()}, err
}
