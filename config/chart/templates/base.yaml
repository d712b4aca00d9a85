{{- /*
The CRDs, RBAC and webhooks are the kustomize install's, moved to the release's
namespace. Their names are fixed, as a cluster has room for one capiflags.
*/}}
{{- range $path, $_ := .Files.Glob "base/*/*.yaml" }}
  {{- range regexSplit "(?m)^---\\s*$" ($.Files.Get $path) -1 }}
    {{- /* The namespace goes in as JSON, where a name such as 123 stays text. */}}
    {{- $object := fromYaml . | toJson | replace "capiflags-system" $.Release.Namespace | fromJson }}
    {{- $isCRD := eq (get $object "kind") "CustomResourceDefinition" }}
    {{- if and $object (or $.Values.crds.install (not $isCRD)) }}
      {{- $_ := merge $object.metadata (dict "labels" (include "capiflags.labels" $ | fromYaml)) }}
      {{- if and $isCRD $.Values.crds.keep }}
        {{- $_ := merge $object.metadata (dict "annotations" (dict "helm.sh/resource-policy" "keep")) }}
      {{- end }}
      {{- if and $object.webhooks $.Values.certificate.existingSecret }}
        {{- $_ := unset $object.metadata.annotations "cert-manager.io/inject-ca-from" }}
        {{- range $object.webhooks }}
          {{- $_ := set .clientConfig "caBundle" (include "capiflags.caBundle" $) }}
        {{- end }}
      {{- end }}
---
{{ toYaml $object }}
    {{- end }}
  {{- end }}
{{- end }}
