package workload

import (
	"slices"
	"strconv"

	"gopkg.in/yaml.v3"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// ContainersPath returns the path of a Deployment's containers, followed by more.
func ContainersPath(more ...string) []string {
	return append([]string{"spec", "template", "spec", "containers"}, more...)
}

// manifest is the part of a Deployment that must be readable. The real type
// would refuse a release's manifest, which may have a ${VAR} for a port.
type manifest struct {
	Spec struct {
		Template struct {
			Spec struct {
				Containers []struct {
					Name    string   `json:"name"`
					Image   string   `json:"image"`
					Command []string `json:"command"`
					Args    []string `json:"args"`
				} `json:"containers"`
			} `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
}

// Read is [Of] for a Deployment in a file. It also returns the problems that
// keep the Deployment from being read in full.
func Read(node *yaml.Node) (translate.Workload, []yamledit.Problem) {
	var m manifest
	problems := yamledit.DecodePart(node, &m)
	var d appsv1.Deployment
	d.Name = yamledit.Text(node, "metadata", "name")
	label := yamledit.Text(node, "metadata", "labels", translate.ProviderLabel)
	d.Labels = map[string]string{translate.ProviderLabel: label}
	d.Spec.Replicas = new(intstr.Parse(yamledit.Text(node, "spec", "replicas")).IntVal)
	pod := &d.Spec.Template.Spec
	for i, c := range m.Spec.Template.Spec.Containers {
		written := yamledit.Get(node, ContainersPath(strconv.Itoa(i))...)
		container := corev1.Container{
			Name: c.Name, Image: c.Image, Command: c.Command, Args: c.Args,
			LivenessProbe:  readProbe(yamledit.Get(written, "livenessProbe")),
			ReadinessProbe: readProbe(yamledit.Get(written, "readinessProbe")),
			StartupProbe:   readProbe(yamledit.Get(written, "startupProbe")),
		}
		for _, port := range yamledit.Items(written, "ports") {
			container.Ports = append(container.Ports, corev1.ContainerPort{
				Name:          yamledit.Text(port, "name"),
				ContainerPort: intstr.Parse(yamledit.Text(port, "containerPort")).IntVal,
				Protocol:      corev1.Protocol(yamledit.Text(port, "protocol")),
			})
		}
		pod.Containers = append(pod.Containers, container)
	}
	return Of(&d), problems
}

// OverriddenByMerge returns the fields that [Read] reads and that kubectl reads otherwise, because of a later <<.
func OverriddenByMerge(node *yaml.Node) []yamledit.Problem {
	return yamledit.OverriddenByMerge[manifest](node)
}

// readProbe keeps only a probe's port, so it reads every protocol as TCP.
func readProbe(probe *yaml.Node) *corev1.Probe {
	for _, protocol := range []string{"httpGet", "tcpSocket", "grpc"} {
		if port := yamledit.Text(probe, protocol, "port"); port != "" {
			socket := &corev1.TCPSocketAction{Port: intstr.Parse(port)}
			return &corev1.Probe{ProbeHandler: corev1.ProbeHandler{TCPSocket: socket}}
		}
	}
	return nil
}

// WithContainers returns a Deployment in which the containers of these names
// have these images, commands and args.
func WithContainers(node *yaml.Node, containers []translate.Container) *yaml.Node {
	current, _ := Read(node)
	for i, old := range current.Containers {
		j := slices.IndexFunc(containers, func(c translate.Container) bool { return c.Name == old.Name })
		if i < len(containers) && containers[i].Name == old.Name {
			j = i
		}
		if j < 0 {
			continue
		}
		path := func(key string) []string { return ContainersPath(strconv.Itoa(i), key) }
		c := containers[j]
		if c.Image != old.Image {
			node = yamledit.Set(node, yamledit.String(c.Image), path("image")...)
		}
		set := func(key string, have, want []string) {
			if !slices.Equal(have, want) {
				node = yamledit.Set(node, yamledit.Strings(yamledit.Get(node, path(key)...), want), path(key)...)
			}
		}
		set("command", old.Command, c.Command)
		set("args", old.Args, c.Args)
	}
	return node
}
