{{- $for := list "always" }}
{{- with .Values.enforcement.actions }}{{ $for = concat $for (list "enforcement") . }}{{ end }}
{{- if include "nodeobit.webhooks" . }}{{ $for = append $for "webhook" }}{{ end }}
{{- include "nodeobit.account" (dict "root" . "account" "nodeobit" "for" $for "cleanup" false) }}
---
# For people who run `nodeobit list` and `nodeobit why`. The chart binds it to nobody.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodeobit-history-reader
  labels: {{- include "nodeobit.labels" . | nindent 4 }}
rules:
  - apiGroups: [nodeobit.dev]
    resources: [nodedisruptions, workloaddisruptions]
    verbs: [get, list, watch]
---
# Whoever may view a namespace may learn what happened to its workloads.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodeobit-view
  labels:
    {{- include "nodeobit.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [nodeobit.dev]
    resources: [workloaddisruptions]
    verbs: [get, list, watch]
