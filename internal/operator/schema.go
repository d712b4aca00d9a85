package operator

import (
	"maps"
	"math"
	"reflect"
	"regexp"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// This file describes what the CRDs of the operator and of Turtles take.
// test/parity compares it with the real CRDs, field by field.

type valueType int

const (
	stringType valueType = iota
	booleanType
	integerType
	quantityType
	listType
	mapType
	objectType
)

// schema describes the values that a field takes.
type schema struct {
	valueType valueType
	// least is an integer's minimum.
	least float64
	// element describes the items of a list or the values of a map.
	element  *schema
	fields   fields
	required []string
	rules    []rule
	// since is the first operator that has the field.
	since Version
}

type fields map[string]schema

// rule is a condition on a value that has the right type.
type rule struct {
	since Version
	// field is the key within the value that a finding points at, if any.
	field string
	// check returns what is wrong and how to fix it, or "".
	check func(*yaml.Node) string
}

func listOf(element schema) schema { return schema{valueType: listType, element: &element} }

func mapOf(element schema) schema { return schema{valueType: mapType, element: &element} }

func objectOf(f fields, required ...string) schema {
	return schema{valueType: objectType, fields: f, required: required}
}

func integerFrom(least float64) schema {
	return schema{valueType: integerType, least: least}
}

func (s schema) from(version Version) schema {
	s.since = version
	return s
}

func (s schema) with(rules ...rule) schema {
	s.rules = rules
	return s
}

// schemaOf describes one of Kubernetes' own types as a CRD that embeds it does.
func schemaOf(t reflect.Type) schema {
	if t == reflect.TypeFor[resource.Quantity]() {
		return schema{valueType: quantityType}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.Bool:
		return schema{valueType: booleanType}
	case reflect.Int32, reflect.Int64:
		return anInteger
	case reflect.Slice:
		return listOf(schemaOf(t.Elem()))
	case reflect.Map:
		return mapOf(schemaOf(t.Elem()))
	case reflect.Struct:
		s := objectOf(fields{})
		for f := range t.Fields() {
			name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
			if f.Anonymous {
				maps.Copy(s.fields, schemaOf(f.Type).fields)
			} else if s.fields[name] = schemaOf(f.Type); options == "" {
				s.required = append(s.required, name)
			}
		}
		return s
	default:
		return schema{valueType: stringType}
	}
}

var (
	aString   = schema{valueType: stringType}
	aBoolean  = schema{valueType: booleanType}
	anInteger = integerFrom(math.MinInt64)
)

func managerSchema() schema {
	return objectOf(fields{
		"additionalArgs": mapOf(aString).from(hasAdditionalArgs),
		"cacheNamespace": aString,
		"controller": objectOf(fields{
			"cacheSyncTimeout": anInteger, "groupKindConcurrency": mapOf(anInteger), "recoverPanic": aBoolean,
		}),
		"featureGates":     mapOf(aBoolean),
		"gracefulShutDown": aString,
		"health": objectOf(fields{
			"healthProbeBindAddress": aString, "livenessEndpointName": aString, "readinessEndpointName": aString,
		}),
		"leaderElection": objectOf(fields{
			"leaderElect": aBoolean, "leaseDuration": aString, "renewDeadline": aString, "retryPeriod": aString,
			"resourceLock": aString, "resourceName": aString, "resourceNamespace": aString,
		}, "leaderElect", "leaseDuration", "renewDeadline", "retryPeriod",
			"resourceLock", "resourceName", "resourceNamespace"),
		"maxConcurrentReconciles": integerFrom(1),
		"metrics": objectOf(fields{
			"bindAddress":         aString,
			"diagnosticsAddress":  aString.from(hasDiagnostics),
			"insecureDiagnostics": aBoolean.from(hasDiagnostics),
		}),
		"profilerAddress": aString,
		"syncPeriod":      aString,
		"verbosity":       integerFrom(0),
		"webhook":         objectOf(fields{"certDir": aString, "host": aString, "port": anInteger}),
	})
}

func deploymentSchema() schema {
	resources := schemaOf(reflect.TypeFor[corev1.ResourceRequirements]())
	resources.fields["claims"] = resources.fields["claims"].with(rule{check: uniqueNames})
	return objectOf(fields{
		"affinity": schemaOf(reflect.TypeFor[corev1.Affinity]()),
		"containers": listOf(objectOf(fields{
			"name": aString, "imageUrl": aString, "command": listOf(aString), "args": mapOf(aString),
			"env": schemaOf(reflect.TypeFor[[]corev1.EnvVar]()), "resources": resources,
		}, "name")),
		"imagePullSecrets":   schemaOf(reflect.TypeFor[[]corev1.LocalObjectReference]()),
		"nodeSelector":       mapOf(aString),
		"replicas":           integerFrom(0),
		"serviceAccountName": aString,
		"tolerations":        schemaOf(reflect.TypeFor[[]corev1.Toleration]()),
	})
}

var operatorSpec = sync.OnceValue(func() schema {
	manager, deployment := managerSchema(), deploymentSchema()
	customization := objectOf(fields{"manager": manager, "deployment": deployment})
	reference := objectOf(fields{"name": aString, "namespace": aString}, "name")
	return objectOf(fields{
		"additionalDeployments": mapOf(customization).from(hasAdditionalDeployments),
		"additionalManifests":   reference,
		"configSecret":          reference,
		"deployment":            deployment,
		"fetchConfig": objectOf(fields{
			"url": aString, "oci": aString.from(hasOCI), "selector": schemaOf(reflect.TypeFor[metav1.LabelSelector]()),
		}).with(rule{since: hasOCI, check: exactlyOne("url", "oci", "selector")}),
		"manager":         manager,
		"manifestPatches": listOf(aString).from(hasManifestPatches),
		"patches": listOf(objectOf(fields{"patch": aString, "target": objectOf(fields{
			"group": aString, "version": aString, "kind": aString,
			"name": aString, "namespace": aString, "labelSelector": aString,
		})})).from(hasPatches),
		"version": aString,
	}).with(rule{since: hasPatches, field: "patches", check: oneListOfPatches})
})

var turtlesSpec = sync.OnceValue(func() schema {
	const version = `^v\d+\.\d+\.\d+(-[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?(\+[0-9A-Za-z-]+)?$`
	const credential, namespacedCredential = "rancherCloudCredential", "rancherCloudCredentialNamespaceName"
	s := operatorSpec()
	s.fields, s.required = maps.Clone(s.fields), []string{"type"}
	maps.Copy(s.fields, fields{
		"credentials": objectOf(fields{
			credential: aString, namespacedCredential: aString.with(matches(`^.+:.+$`, "NAMESPACE:NAME")),
		}).with(rule{check: exactlyOne(credential, namespacedCredential)}),
		"enableAutomaticUpdate": aBoolean,
		"features": objectOf(fields{
			"clusterResourceSet": aBoolean, "clusterTopology": aBoolean, "machinePool": aBoolean,
		}),
		"name":      aString,
		"type":      aString,
		"variables": mapOf(aString),
		"version":   aString.with(matches(version, "a v and all three numbers, such as v1.16.1")),
	})
	return s
})

func isSet(object *yaml.Node, key string) bool { return !yamledit.IsNull(yamledit.Get(object, key)) }

func exactlyOne(keys ...string) func(*yaml.Node) string {
	return func(object *yaml.Node) string {
		count := 0
		for _, key := range keys {
			if isSet(object, key) {
				count++
			}
		}
		if count == 1 {
			return ""
		}
		return "the CRD requires exactly one of " + strings.Join(keys, ", ") + "; set one, or remove the field"
	}
}

func oneListOfPatches(spec *yaml.Node) string {
	if isSet(spec, "patches") && isSet(spec, "manifestPatches") {
		return "the CRD refuses patches beside manifestPatches, even if a list is empty; keep only one of them"
	}
	return ""
}

func uniqueNames(list *yaml.Node) string {
	seen := map[string]bool{}
	for _, item := range list.Content {
		name := yamledit.Text(item, "name")
		if seen[name] {
			return "the CRD refuses two items with the name " + text.Quote(name) + "; remove one of them"
		}
		seen[name] = true
	}
	return ""
}

func matches(pattern, wanted string) rule {
	compiled := regexp.MustCompile(pattern)
	return rule{check: func(value *yaml.Node) string {
		if compiled.MatchString(value.Value) {
			return ""
		}
		return "the CRD refuses " + text.Quote(value.Value) + "; write " + wanted
	}}
}
