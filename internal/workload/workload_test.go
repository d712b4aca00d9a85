package workload

import (
	"reflect"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

const deployment = `
metadata:
  name: controller
  labels: {cluster.x-k8s.io/provider: infrastructure-acme}
spec:
  replicas: 2
  template:
    metadata:
      labels: {cluster.x-k8s.io/provider: not-this-one}
    spec:
      initContainers: [{name: setup}]
      containers:
      - name: proxy
        livenessProbe: {grpc: {port: 7000}}
        readinessProbe: {httpGet: {port: healthz}}
        startupProbe: {exec: {command: ["true"]}}
      - name: manager
        image: acme:v1.0.0
        command: [/manager]
        args: [--v=2]
        ports: [{name: healthz, containerPort: 9440}, {containerPort: 53, protocol: UDP}]
        livenessProbe: {httpGet: {port: healthz}}
        readinessProbe: {httpGet: {port: 9440}}
        startupProbe: {tcpSocket: {port: 9443}}
`

func TestOfCopiesContainersAndResolvesProbePorts(t *testing.T) {
	var d appsv1.Deployment
	if err := yaml.UnmarshalStrict([]byte(deployment), &d); err != nil {
		t.Fatal(err)
	}
	got := Of(&d)
	d.Spec.Template.Spec.Containers[1].Args[0] = "changed afterwards"

	want := translate.Workload{
		Name:     "controller",
		Label:    "infrastructure-acme",
		Replicas: 2,
		Containers: []translate.Container{
			{Name: "proxy", ProbePorts: []int32{7000}},
			{
				Name: "manager", Image: "acme:v1.0.0",
				Command: []string{"/manager"}, Args: []string{"--v=2"},
				ProbePorts: []int32{9440, 9443}, Ports: []int32{9440},
			},
		},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}

	node, err := yamledit.ParseValue("deployment", []byte(deployment))
	if err != nil {
		t.Fatal(err)
	}
	if got, problems := Read(node); !reflect.DeepEqual(got, want) || len(problems) > 0 {
		t.Errorf("from the file: got %+v and %v\nwant %+v", got, problems, want)
	}
}
