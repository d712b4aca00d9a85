{{- /*
The CRDs, RBAC and webhooks are copies from the kustomize install, moved to the
release's namespace. Their names are fixed, since a cluster runs one capiflags.
*/}}
{{- $parts := list "crd" "rbac" "webhook" }}
{{- if .Values.certificate.selfSigned }}
  {{- $parts = append $parts "self-signed" }}
{{- end }}
{{- /* Ignore and Fail treat every write to a Deployment alike, so one webhook entry takes them all. */}}
{{- $onePolicy := has .Values.deploymentFailurePolicy (list "Ignore" "Fail") }}
{{- range $path, $_ := .Files.Glob (printf "base/{%s}/*.yaml" (join "," $parts)) }}
  {{- if and (eq $path "base/rbac/learn.yaml") (eq (toString $.Values.learn) "false") }}
    {{- continue }}
  {{- end }}
  {{- range regexSplit "(?m)^---\\s*$" ($.Files.Get $path) -1 }}
    {{- /* The namespace goes in as JSON, where a name such as 123 stays text. */}}
    {{- $object := fromYaml . | toJson | replace "capiflags-system" $.Release.Namespace | fromJson }}
    {{- $isCRD := eq (get $object "kind") "CustomResourceDefinition" }}
    {{- if and $object (or $.Values.crds.install (not $isCRD)) }}
      {{- $_ := merge $object.metadata (dict "labels" (include "capiflags.labels" $ | fromYaml)) }}
      {{- if and $isCRD $.Values.crds.keep }}
        {{- $_ := merge $object.metadata (dict "annotations" (dict "helm.sh/resource-policy" "keep")) }}
      {{- end }}
      {{- if and $object.webhooks (not (include "capiflags.usesCertManager" $)) }}
        {{- $_ := unset $object.metadata "annotations" }}
      {{- end }}
      {{- $webhooks := list }}
      {{- range $object.webhooks }}
        {{- if $.Values.certificate.existingSecret }}
          {{- $_ := set .clientConfig "caBundle" (include "capiflags.caBundle" $) }}
        {{- end }}
        {{- if and $onePolicy (eq .name "deployments.capiflags.io") }}
          {{- $_ := set . "failurePolicy" $.Values.deploymentFailurePolicy }}
          {{- $_ := unset . "matchConditions" }}
        {{- end }}
        {{- if not (and $onePolicy (eq .name "tuned.deployments.capiflags.io")) }}
          {{- $webhooks = append $webhooks . }}
        {{- end }}
      {{- end }}
      {{- with $webhooks }}
        {{- $_ := set $object "webhooks" . }}
      {{- end }}
---
{{ toYaml $object }}
    {{- end }}
  {{- end }}
{{- end }}
