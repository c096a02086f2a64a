{{- with $webhooks := include "nodeobit.webhooks" . }}
# nodeobit writes its certificate into this Secret and into caBundle, so that every render is the same.
apiVersion: v1
kind: Secret
metadata:
  name: nodeobit-webhook
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- include "nodeobit.labels" $ | nindent 4 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: nodeobit-webhook
  labels: {{- include "nodeobit.labels" $ | nindent 4 }}
webhooks:
  {{- range $path, $webhook := fromYaml $webhooks }}
  {{- $service := dict "name" "nodeobit" "namespace" $.Release.Namespace "port" (int $.Values.enforcement.webhookPort) "path" $path }}
  - {{- set $webhook "clientConfig" (dict "service" $service) | toYaml | nindent 4 }}
  {{- end }}
{{- end }}
