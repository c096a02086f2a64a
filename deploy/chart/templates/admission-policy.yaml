{{/* CEL for "these two maps are equal but for these keys". Takes a list: new, old, keys. */}}
{{- define "nodeobit.sameBut" -}}
{{- $new := index . 0 }}{{ $old := index . 1 }}{{ $keys := slice . 2 | toJson -}}
{{ $new }}.all(k, k in {{ $keys }} || k in {{ $old }} && {{ $new }}[k] == {{ $old }}[k]) && {{ $old }}.all(k, k in {{ $keys }} || k in {{ $new }})
{{- end }}

{{- if .Values.enforcement.admissionPolicy }}
{{- $actions := .Values.enforcement.actions }}
{{- $account := printf "system:serviceaccount:%s:nodeobit" .Release.Namespace }}
{{- $cordon := "nodeobit.dev/drain-first" }}
{{- $gate := "nodeobit.dev/node-shutting-down" }}
{{- $condition := "nodeobit.dev/Disrupted" }}
{{- $hold := "nodeobit.dev/surge" }}
{{- $preStop := "nodeobit.dev/pre-stop" }}
{{- $leaving := "nodeobit.dev/leaving" }}
{{- $keeper := "nodeobit.dev/keeper" }}
{{- $doNotDisrupt := "karpenter.sh/do-not-disrupt" }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: nodeobit
  labels: {{- include "nodeobit.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [nodes, nodes/status], operations: [UPDATE]}
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE, UPDATE, DELETE]}
      - {apiGroups: [""], apiVersions: [v1], resources: [events], operations: [CREATE]}
      - {apiGroups: [coordination.k8s.io], apiVersions: [v1], resources: [leases], operations: [CREATE, DELETE]}
      - {apiGroups: [admissionregistration.k8s.io], apiVersions: [v1], resources: [mutatingwebhookconfigurations], operations: [UPDATE]}
  matchConditions:
    - name: only-nodeobit
      expression: request.userInfo.username in ["{{ $account }}", "{{ $account }}-cleanup", "{{ $account }}-uninstall"]
  variables:
    - {name: write, expression: 'request.operation + " " + request.resource.resource'}
    - {name: hook, expression: 'request.userInfo.username != "{{ $account }}"'}
    - {name: new, expression: dyn(object)}
    - {name: old, expression: dyn(oldObject)}
    - {name: newNotes, expression: 'variables.new.metadata.?annotations.orValue({})'}
    - {name: oldNotes, expression: 'variables.old.metadata.?annotations.orValue({})'}
    - {name: newLabels, expression: 'variables.new.metadata.?labels.orValue({})'}
    - {name: oldLabels, expression: 'variables.old.metadata.?labels.orValue({})'}
    - {name: newOwners, expression: 'variables.new.metadata.?ownerReferences.orValue([])'}
    - {name: oldOwners, expression: 'variables.old.metadata.?ownerReferences.orValue([])'}
    - {name: newFinalizers, expression: 'variables.new.metadata.?finalizers.orValue([])'}
    - {name: oldFinalizers, expression: 'variables.old.metadata.?finalizers.orValue([])'}
    - {name: newGates, expression: 'variables.new.spec.?schedulingGates.orValue([])'}
    - {name: oldGates, expression: 'variables.old.spec.?schedulingGates.orValue([])'}
    - {name: cordoned, expression: 'variables.new.spec.?unschedulable.orValue(false)'}
    - {name: wasCordoned, expression: 'variables.old.spec.?unschedulable.orValue(false)'}
  validations:
    - message: nodeobit may change only a Node's finalizer, cordon, label and condition
      expression: >-
        variables.write != "UPDATE nodes" ||
        {{ include "nodeobit.sameBut" (list "variables.new.metadata" "variables.old.metadata" "managedFields" "resourceVersion" "generation" "finalizers" "annotations" "labels") }} &&
        {{ include "nodeobit.sameBut" (list "variables.newLabels" "variables.oldLabels" $leaving) }} &&
        {{ include "nodeobit.sameBut" (list "variables.newNotes" "variables.oldNotes" $cordon) }} &&
        {{ include "nodeobit.sameBut" (list "variables.new.spec" "variables.old.spec" "unschedulable") }} &&
        {{ include "nodeobit.sameBut" (list "variables.new.status" "variables.old.status" "conditions") }}
    - message: only release-node may change finalizers, by removing Karpenter's from a Node that is being deleted
      expression: >-
        variables.write != "UPDATE nodes" || variables.newFinalizers == variables.oldFinalizers
        {{- if has "release-node" $actions }} ||
        !variables.hook && has(variables.old.metadata.deletionTimestamp) &&
        variables.newFinalizers == variables.oldFinalizers.filter(f, f != "karpenter.sh/termination")
        {{- end }}
    - message: only drain-first may cordon, and it must mark the Node
      expression: >-
        variables.write != "UPDATE nodes" || variables.cordoned == variables.wasCordoned && variables.newNotes == variables.oldNotes ||
        {{- if has "drain-first" $actions }}
        !variables.hook && "{{ $cordon }}" in variables.newNotes ||
        {{- end }}
        {{ has "drain-first" $actions | ternary "" "variables.hook && " }}!("{{ $cordon }}" in variables.newNotes) && (variables.wasCordoned || !variables.cordoned)
    - message: only drain-tolerating may set {{ $leaving }}, on a Node that is being deleted
      expression: >-
        variables.write != "UPDATE nodes" || variables.newLabels == variables.oldLabels || !("{{ $leaving }}" in variables.newLabels)
        {{- if has "drain-tolerating" $actions }} ||
        !variables.hook && has(variables.old.metadata.deletionTimestamp)
        {{- end }}
    - message: nodeobit may change no condition but {{ $condition }}
      expression: >-
        variables.write != "UPDATE nodes" ||
        variables.new.status.?conditions.orValue([]).filter(c, c.type != "{{ $condition }}") ==
        variables.old.status.?conditions.orValue([]).filter(c, c.type != "{{ $condition }}")
    - message: nodeobit may change only a pod's scheduling gate, and what surge and pre-stop put on it
      expression: >-
        variables.write != "UPDATE pods" ||
        {{ include "nodeobit.sameBut" (list "variables.new.metadata" "variables.old.metadata" "managedFields" "resourceVersion" "generation" "annotations" "ownerReferences") }} &&
        {{ include "nodeobit.sameBut" (list "variables.newNotes" "variables.oldNotes" $hold $preStop $doNotDisrupt "controller.kubernetes.io/pod-deletion-cost") }} &&
        {{ include "nodeobit.sameBut" (list "variables.new.spec" "variables.old.spec" "schedulingGates") }} &&
        (variables.newGates == variables.oldGates || variables.newGates == variables.oldGates.filter(g, g.name != "{{ $gate }}"))
    - message: only surge may mark a pod, in a protected namespace
      expression: >-
        variables.write != "UPDATE pods" || "{{ $hold }}" in variables.oldNotes ||
        variables.newOwners == variables.oldOwners &&
        {{ include "nodeobit.sameBut" (list "variables.newNotes" "variables.oldNotes" $hold $preStop) }} &&
        (!("{{ $hold }}" in variables.newNotes)
        {{- if has "surge" $actions }} ||
        !variables.hook && dyn(namespaceObject).metadata.?labels[?"nodeobit.dev/protect"].orValue("") == "true"
        {{- end }})
    - message: only a cleanup hook may change {{ $preStop }}, by removing it
      expression: >-
        variables.write != "UPDATE pods" || variables.hook && !("{{ $preStop }}" in variables.newNotes) ||
        variables.newNotes[?"{{ $preStop }}"].orValue("") == variables.oldNotes[?"{{ $preStop }}"].orValue("")
    - message: surge may only move a pod between a ReplicaSet and a Deployment
      expression: >-
        variables.write != "UPDATE pods" ||
        variables.newOwners.filter(o, !(o.kind in ["ReplicaSet", "Deployment"])) ==
        variables.oldOwners.filter(o, !(o.kind in ["ReplicaSet", "Deployment"])) &&
        size(variables.newOwners) <= size(variables.oldOwners)
    - message: nodeobit may delete only a pod that has its scheduling gate, or a keeper pod
      expression: >-
        variables.write != "DELETE pods" || variables.oldGates.exists(g, g.name == "{{ $gate }}") ||
        request.namespace == "{{ .Release.Namespace }}" && "{{ $keeper }}" in variables.oldLabels
    - message: nodeobit may create only a keeper pod, which just waits and ends by itself
      expression: >-
        variables.write != "CREATE pods" ||
        "{{ $keeper }}" in variables.newLabels && has(variables.new.spec.activeDeadlineSeconds) &&
        variables.new.spec.?automountServiceAccountToken.orValue(true) == false &&
        ["volumes", "initContainers", "hostNetwork", "hostPID", "hostIPC"].all(k, !(k in variables.new.spec)) &&
        variables.new.spec.containers.all(c,
        c.image == {{ include "nodeobit.image" . | toJson }} && c.?command.orValue([]) == ["/nodeobit", "wait"] &&
        ["args", "env", "envFrom", "lifecycle", "livenessProbe", "readinessProbe", "startupProbe"].all(k, !(k in c)) &&
        !c.?securityContext.?privileged.orValue(false))
    - message: nodeobit may create only its own Events
      expression: >-
        variables.write != "CREATE events" || variables.new.?reason.orValue("") in ["NodeDisrupted", "NodeUnregistered"]
    - message: nodeobit may create no Lease but its own
      expression: >-
        variables.write != "CREATE leases" || request.dryRun || variables.new.metadata.name == "nodeobit"
    - message: nodeobit may delete only a Lease that has no owner
      expression: >-
        variables.write != "DELETE leases" || !has(variables.old.metadata.ownerReferences)
    - message: nodeobit may change only the caBundle of its webhooks
      expression: >-
        variables.write != "UPDATE mutatingwebhookconfigurations" ||
        {{ include "nodeobit.sameBut" (list "variables.new.metadata" "variables.old.metadata" "managedFields" "resourceVersion" "generation") }} &&
        size(variables.new.webhooks) == size(variables.old.webhooks) &&
        variables.new.webhooks.all(hook, variables.old.webhooks.exists(was,
        {{ include "nodeobit.sameBut" (list "hook" "was" "clientConfig") }} &&
        {{ include "nodeobit.sameBut" (list "hook.clientConfig" "was.clientConfig" "caBundle") }}))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: nodeobit
  labels: {{- include "nodeobit.labels" . | nindent 4 }}
spec:
  policyName: nodeobit
  validationActions: [Deny, Audit]
{{- end }}
