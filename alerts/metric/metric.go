// Package metric is the one list of nodeobit's metrics. The exporter, the alert rules, the dashboards and
// docs/metrics.md all take their names from it.
package metric

// Type is a metric's Prometheus type.
type Type string

// The types.
const (
	Gauge     Type = "gauge"
	Counter   Type = "counter"
	Histogram Type = "histogram"
)

// Metric describes one family of series.
type Metric struct {
	Name   string
	Type   Type
	Help   string
	Labels []string
}

func (m Metric) String() string { return m.Name }

// Group is a set of metrics that live and die alike.
type Group struct {
	Title, About string
	Metrics      []Metric
}

// Groups lists every metric.
func Groups() []Group {
	return []Group{suppression, perDisruption, births, rotations, totals, costs, health}
}

func define(t Type, name, help string, labels ...string) Metric {
	return Metric{"nodeobit_" + name, t, help, labels}
}

// What may be suppressed.
var (
	NodePlanned = define(Gauge, "node_planned_termination",
		"1 while the node's symptoms are expected.", "node")
	PodPlanned = define(Gauge, "pod_planned_termination",
		"1 for each DaemonSet pod that is, was or is meant to be on such a node.", "node", "namespace", "pod", "daemonset")
	DaemonSetPlanned = define(Gauge, "daemonset_planned_unavailable",
		"On how many such nodes the DaemonSet has no Ready pod.", "namespace", "daemonset")
	DeploymentSurging = define(Gauge, "deployment_surging_pods",
		"How many of the Deployment's pods serve although it does not count them, while surge replaces them.", "namespace", "deployment")
	NodeJoining = define(Gauge, "node_joining",
		"1 while a new node may be NotReady: until a minute after it is first Ready, and for 5 minutes at most.", "node")
	PodJoining = define(Gauge, "pod_joining",
		"1 for each DaemonSet pod of such a node, unless it failed, crashed or cannot pull its image.", "namespace", "pod")

	suppression = Group{"What may be suppressed",
		"These are worked out at each scrape. They are never 0: a series is absent unless it is true, " +
			"and all are absent while nodeobit is behind the API server.",
		[]Metric{NodePlanned, PodPlanned, DaemonSetPlanned, DeploymentSurging, NodeJoining, PodJoining}}
)

func ofDisruption(name, help string, labels ...string) Metric {
	return define(Gauge, "disruption_"+name, help, append([]string{"node", "trace_id"}, labels...)...)
}

// The series of one disruption.
var (
	Info = ofDisruption("info", "1 for each disruption.",
		"node_claim", "cause", "planned", "outcome", "disruptor", "pool", "zone", "instance_type", "capacity_type")
	Start   = ofDisruption("start_timestamp_seconds", "When it began.")
	Step    = ofDisruption("step", "The furthest step that is open, as a number.", "pool")
	Waiting = ofDisruption("waiting_since_timestamp_seconds",
		"When the step that it waits on began. The object is the first budget, pod or volume that blocks it.",
		"step", "object_kind", "namespace", "object")
	Expected = ofDisruption("symptoms_expected",
		"1 if its symptoms are expected and 0 if not, with the reason. For dashboards, not for suppression.", "reason")
	Finding = ofDisruption("finding",
		"1 for each finding. The object is its first blocker or victim.", "rule", "severity", "object_kind", "namespace", "object")
	Pod = ofDisruption("pod",
		"1 for each of its pods, up to 150. The state is running, pending, blocked, stopping, rejected or gone; "+
			"the blocker says what blocks it, such as a PodDisruptionBudget.",
		"namespace", "pod", "role", "owner", "state", "blocker")
	Action = ofDisruption("action", "How often an action had that result: done, withheld or failed.", "action", "result")

	perDisruption = Group{"Each disruption",
		"Every replica serves these while a disruption is open and for 5 minutes after it closes. Reduce them with `max by`. " +
			"`node` is the NodeClaim's name if there never was a Node.",
		[]Metric{Info, Start, Step, Waiting, Expected, Finding, Pod, Action}}
)

// The births.
var (
	BirthFinding = define(Gauge, "birth_finding",
		"1 while a birth is stalled. It waits on the cloud, kubelet, cni, startup-taint, resource, driver or karpenter. "+
			"The object is the taint, resource or driver, or else a broken DaemonSet pod.",
		"node", "pool", "rule", "severity", "step", "waiting_on", "object")
	Births        = define(Counter, "births_total", "Births that have ended, by outcome: joined or deleted.", "pool", "outcome")
	BirthDuration = define(Histogram, "birth_duration_seconds",
		"The time from the creation of a NodeClaim, or else of its Node, until the node had joined.", "pool")
	BirthStepDuration = define(Histogram, "birth_step_duration_seconds",
		"How long each finished step took: launch, register or initialize.", "pool", "step")
	BirthTraces = define(Counter, "birth_traces_total", "Traces of births, by result: sent or dropped.", "result")

	births = Group{"Births",
		"Every replica serves the gauge. The leader counts a birth when it ends, as it does the totals. " +
			"A birth that goes well leaves no series of its own.",
		[]Metric{BirthFinding, Births, BirthDuration, BirthStepDuration, BirthTraces}}
)

// The rotations.
var (
	RotationNodes   = define(Gauge, "rotation_nodes", "The pool's drifted nodes, by state: done, under-way or to-go.", "pool", "state")
	RotationWaiting = define(Gauge, "rotation_waiting_nodes",
		"How many of them wait for that reason: pool-paused, pool-schedule, pool-budget, pool-limit, drain, pod-budget, do-not-disrupt, "+
			"replacement, not-initialized, karpenter or unknown. The object is the first to blame.", "pool", "reason", "object")
	RotationOutage   = define(Gauge, "rotation_outage_seconds", "For how long workloads were down in it so far.", "pool")
	RotationWorkLost = define(Gauge, "rotation_work_lost", "How many Jobs and pods with no controller it has destroyed so far.", "pool")
	RotationFinding  = define(Gauge, "rotation_finding", "1 while it has stopped.", "pool", "rule", "severity")

	rotations = Group{"Rotations",
		"Every replica serves these while a pool has drifted nodes, and for an hour after the last has gone. Reduce them with `max by`.",
		[]Metric{RotationNodes, RotationWaiting, RotationOutage, RotationWorkLost, RotationFinding}}
)

func ofWorkload(name, help string) Metric {
	return define(Counter, "workload_"+name, help, "namespace", "workload_kind", "workload")
}

// The totals.
var (
	Disruptions = define(Counter, "disruptions_total",
		"Closed disruptions. Pools after the first 100 count as (other).", "cause", "planned", "outcome", "pool")
	DisruptionDuration = define(Histogram, "disruption_duration_seconds", "The time from a disruption's start to its outcome.", "cause")
	StepDuration       = define(Histogram, "step_duration_seconds", "How long each finished step took. Marks are left out.", "step")
	Findings           = define(Counter, "findings_total", "Findings of closed disruptions and of ended births.", "rule", "severity")
	Actions            = define(Counter, "actions_total", "Actions of closed disruptions.", "action", "result")

	WorkloadOutage = ofWorkload("outage_seconds_total",
		"The time in which the workload had no pod that served. On a silent node, it counts from when that read as Unknown.")
	WorkloadMoves = ofWorkload("evictions_total", "Its pods that were evicted, or that went down with their node.")
	WorkLost      = ofWorkload("work_lost_total", "Its Jobs that failed for good, or its destroyed pods that had no controller.")
	Leaving       = define(Counter, "leaving_node_seconds_total",
		"The time from the start of a disruption until the instance was gone, or the disruption was called off.", "pool")

	costs = Group{"What disruptions cost",
		"These are counted like the totals. Each names up to 500 workloads, and drops one that has had no disruption for a day. " +
			"Past that, a workload counts as `(other)` in its namespace, and past 500 of those, in the namespace `(other)`. " +
			"A CronJob's Jobs count as one.",
		[]Metric{WorkloadOutage, WorkloadMoves, WorkLost, Leaving}}

	totals = Group{"Totals",
		"The leader counts a disruption when it closes, so add the replicas up with `sum`. " +
			"They carry `trace_id` exemplars in the OpenMetrics format.",
		[]Metric{Disruptions, DisruptionDuration, StepDuration, Findings, Actions}}
)

// nodeobit's own health.
var (
	Build                = define(Gauge, "build_info", "1, with the version.", "version")
	WatchesCurrent       = define(Gauge, "watches_current", "1 while this replica's view of the cluster can be trusted.")
	Silences             = define(Gauge, "silences", "Silences that this replica keeps in Alertmanager.")
	SilencesOverLimit    = define(Gauge, "silences_over_limit", "Silences that are due but not made, because of --max-silences.")
	AlertmanagerRequests = define(Counter, "alertmanager_requests_total", "Requests to Alertmanager, by result: ok or failed.", "result")
	Pushes               = define(Counter, "pushes_total", "Pushes of these metrics, by result: ok or failed.", "result")

	Leader            = define(Gauge, "leader", "1 on the replica that writes records, sends traces and acts.")
	OverloadedSeconds = define(Counter, "overloaded_seconds_total",
		"Time in which changes arrived faster than nodeobit read them, so that it put off Events, records and traces. Give it more CPU.")
	TracesSent    = define(Counter, "traces_sent_total", "Traces of closed disruptions that the collector accepted.")
	TraceFailures = define(Counter, "trace_send_failures_total", "Attempts to send a trace that failed, and are repeated.")
	TracesDropped = define(Counter, "traces_dropped_total",
		"Traces that were given up, in whole or in part: rejected, outbox-full or record-lost.", "reason")
	TracesWaiting    = define(Gauge, "traces_waiting", "Traces in the outbox.")
	Records          = define(Gauge, "records", "NodeDisruption records in the cluster.")
	RecordsAvailable = define(Gauge, "records_available", "1 while records can be kept, and 0 while nodeobit works from memory.")
	RecordWrites     = define(Counter, "record_writes_total", "Writes of records, by result: done or failed.", "result")
	RecordsDropped   = define(Counter, "records_dropped_total",
		"Records that retention removed, by what they contained: plain, findings or unsent.", "held")

	EnforcementPaused = define(Gauge, "enforcement_paused",
		"1 while actions are paused for that reason: switch, nodes-lost or stale.", "reason")
	EnforcementWrites = define(Counter, "enforcement_writes_total",
		"API writes of the actions that are on, by result: done, withheld, failed or conflict.", "action", "result")
	WebhookAnswers = define(Counter, "webhook_answers_total",
		"Requests that this replica's webhook answered, by action and answer: allowed, changed or refused.", "action", "answer")
	WebhookReachable = define(Gauge, "webhook_reachable",
		"1 if the API server reached the webhook at the last probe. Only the leader has it.")

	health = Group{"nodeobit itself",
		"The usual `go_*`, `process_*`, `controller_runtime_*`, `workqueue_*` and `rest_client_*` metrics are served too.",
		[]Metric{Build, WatchesCurrent, Silences, SilencesOverLimit, AlertmanagerRequests, Pushes,
			Leader, OverloadedSeconds,
			TracesSent, TraceFailures, TracesDropped, TracesWaiting, Records, RecordsAvailable, RecordWrites, RecordsDropped,
			EnforcementPaused, EnforcementWrites, WebhookAnswers, WebhookReachable}}
)
