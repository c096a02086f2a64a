# values.schema.json and docs/values.md are generated from this file. A "schema:" line adds to a value's JSON Schema.

image:
  # The image, without its tag. The chart of a release names the published one. For your own, run `make push`.
  repository: localhost/nodeobit
  # The default is the chart's `appVersion`.
  tag: ""
  # Pins the image, and wins over the tag.
  # schema: {pattern: "^(sha256:[0-9a-f]{64})?$"}
  digest: ""
  # When to pull it.
  # schema: {enum: [Always, IfNotPresent, Never]}
  pullPolicy: IfNotPresent
  # The names of Secrets to pull it with.
  # schema: {items: {type: string}}
  pullSecrets: []

# The cluster's name in traces, logs and silences. Silences match only alerts whose `cluster` label has this value.
clusterName: ""
# The link to a trace in alerts and silences, with `{trace_id}` in it. Without one, alerts link to `http://localhost:16686`, and silences give the ID.
# schema: {pattern: "^(https?://\\S*\\{trace_id\\}\\S*)?$"}
traceURL: ""
# The content of the [configuration file](configuration.md).
# schema:
#   additionalProperties: false
#   properties: {thresholds: {type: object}, severities: {type: object}, pools: {type: object}, namespaces: {type: object}, disruptors: {type: array}}
config: {}

otlp:
  # The collector's URL, such as `http://collector.monitoring:4318`. Without one, obituaries go to the log.
  # schema: {pattern: "^(https?://[^@\\s]+)?$"}
  endpoint: ""
  # Usually gRPC is on port 4317 and HTTP on 4318.
  # schema: {enum: [http/protobuf, grpc]}
  protocol: http/protobuf
  headersSecret:
    # A Secret with headers for the collector, as `name=value,name=value`.
    name: ""
    # Their key in it.
    key: headers

enforcement:
  # The [actions](enforcement.md) to turn on. Each brings its own permissions.
  # schema: {uniqueItems: true, items: {enum: $actions}}
  actions: []
  # A label selector for the only nodes to act on.
  nodeSelector: ""
  # The longest that [`surge`](protect.md) holds an eviction, if not 5m.
  # schema: {pattern: "^([0-9]+[hms])*$"}
  surgeLimit: ""
  # The sleep that `pre-stop` gives a pod, if not 5s.
  # schema: {pattern: "^([0-9]+[hms])*$"}
  preStopSleep: ""
  # How long `await-balancers` keeps a node, if not 1m.
  # schema: {pattern: "^([0-9]+[hms])*$"}
  balancerWait: ""
  # The port on which the API server calls the webhook, if an action has one.
  # schema: {minimum: 1024, maximum: 65535, not: {enum: [8080, 8081]}}
  webhookPort: 9443
  # [Confines](security.md#the-admission-policy) nodeobit to its exact writes. It needs Kubernetes 1.30.
  admissionPolicy: false
  # Runs `nodeobit cleanup` as a [hook](security.md#the-cleanup-hooks) after an upgrade, a rollback or an uninstall.
  cleanup: true

silences:
  # The Alertmanager to keep [silences](alerts.md) in. Without one there are none.
  # schema: {pattern: "^(https?://[^@\\s]+)?$"}
  alertmanagerURL: ""
  configSecret:
    # A Secret with a Prometheus `http_config` for it. The Secret's other keys are files that this can name.
    name: ""
    # The key of the `http_config`.
    key: http.yaml
  # The labels that this cluster's alerts have, if not `cluster` with the value of `clusterName`.
  # schema: {additionalProperties: {type: string}}
  scope: {}

mute:
  # Your own alerts with a `node` label, to silence or inhibit besides the stock ones.
  # schema: {items: {type: string, pattern: "^[^,\"]+$"}}
  nodeAlerts: []
  # Likewise, with `namespace` and `pod` labels.
  # schema: {items: {type: string, pattern: "^[^,\"]+$"}}
  podAlerts: []
  # Likewise, with `namespace` and `deployment` labels, for while `surge` replaces a pod.
  # schema: {items: {type: string, pattern: "^[^,\"]+$"}}
  deploymentAlerts: []

prometheus:
  # Labels for the operator's objects. kube-prometheus-stack sees only those with `release` set to its release's name.
  # schema: {additionalProperties: {type: string}}
  labels: {}
  # How the Prometheus operator finds nodeobit.
  # schema: {enum: [none, ServiceMonitor, PodMonitor]}
  monitor: none
  # How often it scrapes.
  # schema: {pattern: "^[0-9]+[sm]$"}
  interval: 15s
  # The [rule bundles](alerts.md) to install as PrometheusRules.
  # schema: {uniqueItems: true, items: {enum: [nodes, findings, info, health]}}
  rules: []
  # Installs the inhibition rules as an AlertmanagerConfig, and their source alerts. [Prepare Alertmanager](alerts.md#with-the-prometheus-operator) first.
  inhibition: false
  # A regular expression for the `job` label of kube-state-metrics.
  stateMetricsJob: .*kube-state-metrics.*
  # Likewise, for the jobs that scrape each node.
  nodeTargetJobs: kubelet|.*node-exporter
  # Where the runbooks are, if you keep a copy.
  # schema: {pattern: "^(https?://\\S+)?$"}
  runbookURL: ""

dashboards:
  # Installs the [dashboards](dashboards.md) as ConfigMaps for Grafana's sidecar.
  enabled: false
  # The default is the release's namespace.
  namespace: ""
  # The labels that the sidecar looks for.
  # schema: {additionalProperties: {type: string}}
  labels: {grafana_dashboard: "1"}
  # Annotations, such as the sidecar's for a folder.
  # schema: {additionalProperties: {type: string}}
  annotations: {}

networkPolicy:
  # Lets in only scrapes and calls of the webhook.
  enabled: false
  # The peers that may scrape. The default is anyone.
  # schema: {items: {type: object}}
  metricsFrom: []
  # Egress rules. With any, they must allow the API server, DNS, the collector and Alertmanager.
  # schema: {items: {type: object}}
  egress: []

crd:
  # Installs and upgrades the NodeDisruption CRD. It stays after an uninstall, and with it the history.
  install: true

# One is the leader. The others take over, and keep suppression going meanwhile.
# schema: {minimum: 0}
replicas: 2
# The container's requests and limits.
# schema: {additionalProperties: false, properties: {requests: {type: object}, limits: {type: object}}}
resources: {requests: {cpu: 50m, memory: 128Mi}, limits: {memory: 512Mi}}
# An existing PriorityClass. By default the chart makes one that is above ordinary pods and preempts none.
priorityClassName: ""
# Where the pods may run.
# schema: {additionalProperties: {type: string}}
nodeSelector: {kubernetes.io/os: linux}
# The pods' tolerations. Do not tolerate a disruptor's taint.
# schema: {items: {type: object}}
tolerations: []
# The pods' affinity.
affinity: {}
# The pods' security context. On OpenShift, set `runAsUser` and `runAsGroup` to null.
# schema: {}
podSecurityContext: {runAsNonRoot: true, runAsUser: 65532, runAsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
# More labels for nodeobit's pods.
# schema: {additionalProperties: {type: string}}
podLabels: {}
# Annotations for them.
# schema: {additionalProperties: {type: string}}
podAnnotations: {}
# More [flags](flags.md) of `run`, such as `--retention=720h`. `--enforce`, `--config`, `--alertmanager-url` and `--webhook-address` are refused: set their values instead.
# schema: {items: {type: string}}
extraArgs: []
# More environment variables, such as other `OTEL_*` settings.
# schema: {items: {type: object}}
extraEnv: []
# More volumes, as for the collector's certificate authority.
# schema: {items: {type: object}}
extraVolumes: []
# Where to mount them.
# schema: {items: {type: object}}
extraVolumeMounts: []
