// Package workload is the one reader of a Deployment. It reduces one to what
// translation needs, and says how far its rollout has come.
package workload

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/capiflags/capiflags/internal/translate"
)

// Of returns the workload of d. The two share no memory, so d may come from a cache.
func Of(d *appsv1.Deployment) translate.Workload {
	containers := d.Spec.Template.Spec.Containers
	w := translate.Workload{
		Name:       d.Name,
		Label:      d.Labels[translate.ProviderLabel],
		Containers: make([]translate.Container, len(containers)),
		Replicas:   ptr.Deref(d.Spec.Replicas, 0),
	}
	for i := range containers {
		c := &containers[i]
		w.Containers[i] = translate.Container{
			Name:       c.Name,
			Image:      c.Image,
			Command:    slices.Clone(c.Command),
			Args:       slices.Clone(c.Args),
			ProbePorts: probePorts(c),
			Ports:      tcpPorts(c),
		}
	}
	return w
}

// Container returns the zero Container when the pod has none of that name.
func Container(pod *corev1.PodSpec, name string) corev1.Container {
	if i := slices.IndexFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == name }); i >= 0 {
		return pod.Containers[i]
	}
	return corev1.Container{}
}

func tcpPorts(c *corev1.Container) []int32 {
	var ports []int32
	for _, port := range c.Ports {
		if port.ContainerPort != 0 && (port.Protocol == "" || port.Protocol == corev1.ProtocolTCP) {
			ports = append(ports, port.ContainerPort)
		}
	}
	return ports
}

// probePorts lists each port once, and leaves out a name that c does not declare.
func probePorts(c *corev1.Container) []int32 {
	var ports []int32
	for _, probe := range []*corev1.Probe{c.LivenessProbe, c.ReadinessProbe, c.StartupProbe} {
		if port := probePort(c, probe); port != 0 && !slices.Contains(ports, port) {
			ports = append(ports, port)
		}
	}
	return ports
}

func probePort(c *corev1.Container, probe *corev1.Probe) int32 {
	switch {
	case probe == nil:
		return 0
	case probe.HTTPGet != nil:
		return resolve(c, probe.HTTPGet.Port)
	case probe.TCPSocket != nil:
		return resolve(c, probe.TCPSocket.Port)
	case probe.GRPC != nil:
		return probe.GRPC.Port
	}
	return 0
}

func resolve(c *corev1.Container, port intstr.IntOrString) int32 {
	if port.Type == intstr.Int {
		return port.IntVal
	}
	for _, declared := range c.Ports {
		if declared.Name == port.StrVal {
			return declared.ContainerPort
		}
	}
	return 0
}
