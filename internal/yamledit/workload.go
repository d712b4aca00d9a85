package yamledit

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/providerflags"
)

// ContainersPath returns the path of a Deployment's containers, followed by more.
func ContainersPath(more ...string) []string {
	return append([]string{"spec", "template", "spec", "containers"}, more...)
}

// deployment is what is read of a Deployment. The real type would refuse a
// release's manifest, which may have a ${VAR} for a port.
type deployment struct {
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

// ReadWorkload reads a Deployment, and returns what keeps it from being read in full.
func ReadWorkload(node *yaml.Node) (providerflags.Workload, []Problem) {
	var d deployment
	decoder := decoder{onlyInvalid: true}
	decoder.decode(node, reflect.ValueOf(&d).Elem(), "")
	w := providerflags.Workload{Name: Text(node, "metadata", "name"), Label: Text(node, "metadata", "labels", providerflags.ProviderLabel)}
	for i, c := range d.Spec.Template.Spec.Containers {
		w.Containers = append(w.Containers, providerflags.Container{
			Name: c.Name, Image: c.Image, Command: c.Command, Args: c.Args,
			ProbePorts: probePorts(Get(node, ContainersPath(strconv.Itoa(i))...)),
		})
	}
	return w, decoder.problems
}

func probePorts(container *yaml.Node) []int32 {
	var ports []int32
	for _, probe := range []string{"livenessProbe", "readinessProbe", "startupProbe"} {
		port := cmp.Or(Text(container, probe, "httpGet", "port"), Text(container, probe, "tcpSocket", "port"))
		for _, declared := range Append(Get(container, "ports")).Content {
			if port != "" && Text(declared, "name") == port {
				port = Text(declared, "containerPort")
			}
		}
		if number, err := strconv.ParseInt(port, 10, 32); err == nil && !slices.Contains(ports, int32(number)) {
			ports = append(ports, int32(number))
		}
	}
	return ports
}

// WithContainers returns a Deployment in which the containers of these names
// have these images, commands and args.
func WithContainers(node *yaml.Node, containers []providerflags.Container) *yaml.Node {
	current, _ := ReadWorkload(node)
	for i, old := range current.Containers {
		j := slices.IndexFunc(containers, func(c providerflags.Container) bool { return c.Name == old.Name })
		if i < len(containers) && containers[i].Name == old.Name {
			j = i
		}
		if j < 0 {
			continue
		}
		path := func(key string) []string { return ContainersPath(strconv.Itoa(i), key) }
		c := containers[j]
		if c.Image != old.Image {
			node = Set(node, String(c.Image), path("image")...)
		}
		if !slices.Equal(c.Command, old.Command) {
			node = Set(node, Strings(Get(node, path("command")...), c.Command), path("command")...)
		}
		if !slices.Equal(c.Args, old.Args) {
			node = Set(node, Strings(Get(node, path("args")...), c.Args), path("args")...)
		}
	}
	return node
}
