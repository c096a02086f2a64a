{{/* A cluster has one nodeobit, so its objects have fixed names. */}}

{{- define "nodeobit.selector" -}}
app.kubernetes.io/name: nodeobit
app.kubernetes.io/component: controller
{{- end }}

{{- define "nodeobit.labels" -}}
app.kubernetes.io/name: nodeobit
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "nodeobit.operatorLabels" -}}
{{ merge (include "nodeobit.labels" . | fromYaml) (.Values.prometheus.labels | default dict) | toYaml }}
{{- end }}

{{/* The webhooks of the actions that are on, by their paths. It is empty if there are none. */}}
{{- define "nodeobit.webhooks" -}}
{{- $needs := .Files.Get "generated/actions.yaml" | fromYaml }}
{{- $all := dict }}
{{- range .Values.enforcement.actions }}{{ $all = merge $all ((get $needs .).webhooks | default dict) }}{{ end }}
{{- with $all }}{{ toYaml . }}{{ end }}
{{- end }}

{{/* What the pods of the controller and of the hooks share. */}}
{{- define "nodeobit.pod" -}}
enableServiceLinks: false
{{- with .Values.podSecurityContext }}
securityContext: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- with .Values.nodeSelector }}
nodeSelector: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.tolerations }}
tolerations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.affinity }}
affinity: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "nodeobit.image" -}}
{{- with .Values.image -}}
{{ ternary (printf "%s@%s" .repository .digest) (printf "%s:%s" .repository (.tag | default $.Chart.AppVersion)) (not (empty .digest)) }}
{{- end }}
{{- end }}

{{- define "nodeobit.container" -}}
image: {{ include "nodeobit.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- with .Values.resources }}
resources: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/* The flags that find this cluster's silences. */}}
{{- define "nodeobit.alertmanagerArgs" -}}
{{- with .Values.silences -}}
- {{ printf "--alertmanager-url=%s" .alertmanagerURL | quote }}
{{- if .configSecret.name }}
- {{ printf "--alertmanager-config=/etc/nodeobit/alertmanager/%s" .configSecret.key | quote }}
{{- end }}
{{- range $label, $value := .scope }}
- {{ printf "--silence-scope=%s=%s" $label $value | quote }}
{{- end }}
{{- end }}
{{- end }}

{{- define "nodeobit.alertmanagerVolume" -}}
- name: alertmanager
  secret:
    secretName: {{ quote .Values.silences.configSecret.name }}
{{- end }}

{{- define "nodeobit.alertmanagerMount" -}}
- name: alertmanager
  mountPath: /etc/nodeobit/alertmanager
  readOnly: true
{{- end }}
