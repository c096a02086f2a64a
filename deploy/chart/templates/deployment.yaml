{{- $actions := .Values.enforcement.actions | default list }}
{{- $webhook := include "nodeobit.webhooks" . }}
{{- /* The API server goes on calling a pod for a moment after its deletion. A call that fails is let through unchanged. */}}
{{- $sleeps := and $webhook (semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version) }}
{{- $credentials := and .Values.silences.alertmanagerURL .Values.silences.configSecret.name }}
{{- $stock := .Files.Get "generated/stock-alerts.yaml" | fromYaml }}
{{- $instead := dict "enforce" "enforcement.actions" "alertmanager-url" "silences.alertmanagerURL" "config" "config" "webhook-address" "enforcement.webhookPort" }}
{{- range $argument := .Values.extraArgs }}
  {{- with get $instead (splitList "=" $argument | first | trimPrefix "--") }}
    {{- if hasPrefix "--" $argument }}
      {{- fail (printf "extraArgs: set the value %s instead of %s, so that the chart adds what goes with it" . (splitList "=" $argument | first)) }}
    {{- end }}
  {{- end }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: nodeobit
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "nodeobit.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "nodeobit.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "nodeobit.selector" . | fromYaml) (include "nodeobit.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- if or .Values.config .Values.podAnnotations }}
      annotations:
        {{- with .Values.config }}
        checksum/config: {{ toYaml . | sha256sum | quote }}
        {{- end }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- end }}
    spec:
      serviceAccountName: nodeobit
      priorityClassName: {{ .Values.priorityClassName | default "nodeobit" | quote }}
      {{- include "nodeobit.pod" . | nindent 6 }}
      {{- if $sleeps }}
      terminationGracePeriodSeconds: 35
      {{- end }}
      topologySpreadConstraints:
        {{- range $key, $otherwise := dict "kubernetes.io/hostname" "DoNotSchedule" "topology.kubernetes.io/zone" "ScheduleAnyway" }}
        - topologyKey: {{ $key }}
          maxSkew: 1
          whenUnsatisfiable: {{ $otherwise }}
          nodeTaintsPolicy: Honor
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{- include "nodeobit.selector" $ | nindent 14 }}
        {{- end }}
      containers:
        - name: nodeobit
          {{- include "nodeobit.container" . | nindent 10 }}
          args:
            - run
            - --leader-elect
            - --namespace={{ .Release.Namespace }}
            {{- with .Values.clusterName }}
            - {{ printf "--cluster-name=%s" . | quote }}
            {{- end }}
            {{- if .Values.config }}
            - --config=/etc/nodeobit/config/config.yaml
            {{- end }}
            {{- with $actions }}
            - --enforce={{ sortAlpha . | join "," }}
            {{- end }}
            {{- with .Values.enforcement.nodeSelector }}
            - {{ printf "--enforce-node-selector=%s" . | quote }}
            {{- end }}
            {{- range $flag, $key := dict "surge-limit" "surgeLimit" "pre-stop-sleep" "preStopSleep" "balancer-wait" "balancerWait" }}
            {{- with get $.Values.enforcement $key }}
            - --{{ $flag }}={{ . }}
            {{- end }}
            {{- end }}
            {{- if or (has "drain-tolerating" $actions) (has "await-balancers" $actions) }}
            - {{ include "nodeobit.image" . | printf "--keeper-image=%s" | quote }}
            - --keeper-command=/nodeobit,wait
            {{- with .Values.image.pullSecrets }}
            - {{ join "," . | printf "--keeper-pull-secrets=%s" | quote }}
            {{- end }}
            {{- end }}
            {{- if $webhook }}
            - --webhook-address=:{{ int .Values.enforcement.webhookPort }}
            {{- end }}
            {{- if .Values.silences.alertmanagerURL }}
            {{- include "nodeobit.alertmanagerArgs" . | nindent 12 }}
            {{- with .Values.mute.nodeAlerts }}
            - {{ concat $stock.node . | uniq | join "," | printf "--silence-node-alerts=%s" | quote }}
            {{- end }}
            {{- with .Values.mute.podAlerts }}
            - {{ concat $stock.pod . | uniq | join "," | printf "--silence-pod-alerts=%s" | quote }}
            {{- end }}
            {{- with .Values.mute.deploymentAlerts }}
            - {{ concat $stock.deployment . | uniq | join "," | printf "--silence-deployment-alerts=%s" | quote }}
            {{- end }}
            {{- with .Values.traceURL }}
            - {{ printf "--trace-url=%s" . | quote }}
            {{- end }}
            {{- end }}
            {{- with .Values.extraArgs }}{{ toYaml . | nindent 12 }}{{ end }}
          env:
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef: {resource: limits.memory, divisor: "1"}
            {{- with .Values.otlp }}
            {{- if .endpoint }}
            - name: OTEL_EXPORTER_OTLP_ENDPOINT
              value: {{ quote .endpoint }}
            - name: OTEL_EXPORTER_OTLP_PROTOCOL
              value: {{ .protocol }}
            {{- end }}
            {{- if .headersSecret.name }}
            - name: OTEL_EXPORTER_OTLP_HEADERS
              valueFrom:
                secretKeyRef: {{- toYaml .headersSecret | nindent 18 }}
            {{- end }}
            {{- end }}
            {{- with .Values.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
            {{- if $webhook }}
            - {name: webhook, containerPort: {{ int .Values.enforcement.webhookPort }}}
            {{- end }}
          {{- if $sleeps }}
          lifecycle:
            preStop:
              sleep: {seconds: 5}
          {{- end }}
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 5
            timeoutSeconds: 5
      {{- if or .Values.config $credentials .Values.extraVolumes }}
          volumeMounts:
            {{- if .Values.config }}
            - name: config
              mountPath: /etc/nodeobit/config
              readOnly: true
            {{- end }}
            {{- if $credentials }}{{ include "nodeobit.alertmanagerMount" . | nindent 12 }}{{ end }}
            {{- with .Values.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        {{- if .Values.config }}
        - name: config
          configMap:
            name: nodeobit
        {{- end }}
        {{- if $credentials }}{{ include "nodeobit.alertmanagerVolume" . | nindent 8 }}{{ end }}
        {{- with .Values.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- end }}
