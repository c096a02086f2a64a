{{/*
The change that turns an action off also takes the controller's permission to undo it. So a hook does that, under an account
that exists only while it runs. Takes root, name, hooks, actions and silences (a boolean).
*/}}
{{- define "nodeobit.cleanup" }}
{{- $root := .root }}
{{- $credentials := and .silences $root.Values.silences.configSecret.name }}
{{- $before := dict "helm.sh/hook" .hooks "helm.sh/hook-weight" "-1" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded,hook-failed" }}
{{- include "nodeobit.account" (dict "root" $root "account" .name "for" .actions "cleanup" true "annotations" $before) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .name }}
  namespace: {{ quote $root.Release.Namespace }}
  labels: {{- include "nodeobit.labels" $root | nindent 4 }}
  annotations:
    helm.sh/hook: {{ .hooks }}
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 3
  activeDeadlineSeconds: 240
  template:
    metadata:
      labels:
        {{- include "nodeobit.labels" $root | nindent 8 }}
        app.kubernetes.io/component: cleanup
    spec:
      serviceAccountName: {{ .name }}
      restartPolicy: Never
      {{- include "nodeobit.pod" $root | nindent 6 }}
      containers:
        - name: cleanup
          {{- include "nodeobit.container" $root | nindent 10 }}
          args:
            - cleanup
            - --only={{ ternary (append .actions "silences") .actions .silences | join "," }}
            {{- if .silences }}
            - {{ printf "--cluster-name=%s" $root.Values.clusterName | quote }}
            {{- include "nodeobit.alertmanagerArgs" $root | nindent 12 }}
            {{- end }}
      {{- if $credentials }}
          volumeMounts: {{- include "nodeobit.alertmanagerMount" $root | nindent 12 }}
      volumes: {{- include "nodeobit.alertmanagerVolume" $root | nindent 8 }}
      {{- end }}
{{- end }}

{{- if .Values.enforcement.cleanup }}
{{- $on := list }}
{{- $off := list }}
{{- range $action, $needs := .Files.Get "generated/actions.yaml" | fromYaml }}
  {{- if $needs.cleanup }}
    {{- if has $action $.Values.enforcement.actions }}{{ $on = append $on $action }}{{ else }}{{ $off = append $off $action }}{{ end }}
  {{- end }}
{{- end }}
{{- $silences := not (empty .Values.silences.alertmanagerURL) }}
{{- if $off }}
{{- include "nodeobit.cleanup" (dict "root" . "name" "nodeobit-cleanup" "hooks" "post-upgrade,post-rollback" "actions" $off "silences" false) }}
{{- end }}
{{- if or $on $silences }}
{{- include "nodeobit.cleanup" (dict "root" . "name" "nodeobit-uninstall" "hooks" "post-delete" "actions" $on "silences" $silences) }}
{{- end }}
{{- end }}
