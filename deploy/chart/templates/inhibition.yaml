{{/* Alertmanager's matchers as the operator's. Takes matchers, and more: alert names to add. */}}
{{- define "nodeobit.matchers" }}
{{- range .matchers }}
{{- $name := regexFind `^\w+` . }}
{{- $value := regexFind `".*"$` . | trimAll `"` }}
{{- if eq $name "alertname" }}{{ range $.more }}{{ $value = printf "%s|%s" $value (regexQuoteMeta .) }}{{ end }}{{ end }}
- {name: {{ $name }}, matchType: {{ regexFind `[=!~]+` . | quote }}, value: {{ quote $value }}}
{{- end }}
{{- end }}

{{- if .Values.prometheus.inhibition }}
apiVersion: monitoring.coreos.com/v1alpha1
kind: AlertmanagerConfig
metadata:
  name: nodeobit
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "nodeobit.operatorLabels" . | nindent 4 }}
spec:
  inhibitRules:
    {{- $more := dict "node" .Values.mute.nodeAlerts "pod" .Values.mute.podAlerts "deployment" .Values.mute.deploymentAlerts }}
    {{- range (.Files.Get "generated/inhibit.yaml" | fromYaml).inhibit_rules }}
    - equal: {{ toJson .equal }}
      sourceMatch: {{- include "nodeobit.matchers" (dict "matchers" .source_matchers) | trim | nindent 8 }}
      targetMatch: {{- include "nodeobit.matchers" (dict "matchers" .target_matchers "more" (get $more (last .equal) | default list)) | trim | nindent 8 }}
    {{- end }}
{{- end }}
