{{- $webhook := include "nodeobit.webhooks" . }}
apiVersion: v1
kind: Service
metadata:
  name: nodeobit
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "nodeobit.labels" . | nindent 4 }}
    app.kubernetes.io/component: controller
spec:
  selector: {{- include "nodeobit.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
    {{- if $webhook }}
    - {name: webhook, port: {{ int .Values.enforcement.webhookPort }}, targetPort: webhook}
    {{- end }}
{{- with .Values.networkPolicy }}
{{- if .enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: nodeobit
  namespace: {{ quote $.Release.Namespace }}
  labels: {{- include "nodeobit.labels" $ | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "nodeobit.selector" $ | nindent 6 }}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  ingress:
    - ports: [{port: 8080}]
      {{- with .metricsFrom }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- if $webhook }}
    # No selector names a managed control plane.
    - ports: [{port: {{ int $.Values.enforcement.webhookPort }}}]
    {{- end }}
  {{- with .egress }}
  egress: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}
