// Package alertrules_test runs the generated alert rules through promtool and vmalert-tool, over series that
// are sampled as scrapes would sample them. What nodeobit really exports is checked in ../cluster.
package alertrules_test

import (
	"fmt"
	"slices"
	"strings"
)

// Times are in seconds. Each scenario starts at zero, and something happens at event: a second after a scrape
// of nodeobit, which itself just missed an evaluation.
const (
	event   = 122
	minute  = 60
	forever = 1 << 30
)

type exporter string

const (
	stateMetrics exporter = "kube-state-metrics"
	nodeobit     exporter = "nodeobit"
	// scraper stands for Prometheus itself, whose series name their own job.
	scraper exporter = ""
)

// series gives its value at any time, or false while it is absent.
type series struct {
	from         exporter
	name, labels string
	at           func(t int) (int, bool)
}

type span struct{ from, to int }

var always, never = span{0, forever}, span{}

func since(t int) span { return span{t, forever} }

func (s span) has(t int) bool { return s.from <= t && t < s.to }

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

func constant(from exporter, name, labels string, value int, exists span) series {
	return series{from, name, labels, func(t int) (int, bool) { return value, exists.has(t) }}
}

func flag(from exporter, name, labels string, exists span, isTrue func(int) bool) series {
	return series{from, name, labels, func(t int) (int, bool) { return oneIf(isTrue(t)), exists.has(t) }}
}

// counter rises by one a second during the span.
func counter(name, labels string, rising span) series {
	return series{nodeobit, name, labels, func(t int) (int, bool) { return max(min(t, rising.to)-rising.from, 0), true }}
}

func node(name string, exists, notReady, unknown span) []series {
	condition := func(status string, isTrue func(int) bool) series {
		return flag(stateMetrics, "kube_node_status_condition",
			fmt.Sprintf(`node=%q,condition="Ready",status=%q`, name, status), exists, isTrue)
	}
	return []series{
		condition("true", func(t int) bool { return !notReady.has(t) && !unknown.has(t) }),
		condition("false", notReady.has),
		condition("unknown", unknown.has),
	}
}

// pod belongs to the DaemonSet kube-system/cni. It is unready during the span, and in that phase.
func pod(name, node string, exists, unready span, phase string) []series {
	labels := fmt.Sprintf(`namespace="kube-system",pod=%q`, name)
	all := []series{
		constant(stateMetrics, "kube_pod_info",
			labels+fmt.Sprintf(`,node=%q,created_by_kind="DaemonSet",created_by_name="cni"`, node), 1, exists),
		flag(stateMetrics, "kube_pod_status_phase", labels+fmt.Sprintf(`,phase=%q`, phase), exists, unready.has),
	}
	if node == "" { // it has no Ready condition yet
		return all
	}
	return append(all, flag(stateMetrics, "kube_pod_status_ready", labels+`,condition="true"`, exists,
		func(t int) bool { return !unready.has(t) }))
}

func daemonSet(unavailable int, during, missing span) []series {
	const labels = `namespace="kube-system",daemonset="cni"`
	return []series{
		constant(stateMetrics, "kube_daemonset_status_desired_number_scheduled", labels, 9, always),
		{stateMetrics, "kube_daemonset_status_current_number_scheduled", labels,
			func(t int) (int, bool) { return 9 - oneIf(missing.has(t)), true }},
		{stateMetrics, "kube_daemonset_status_number_unavailable", labels,
			func(t int) (int, bool) { return unavailable * oneIf(during.has(t)), true }},
	}
}

func target(labels string, exists, down span) []series {
	return []series{flag(scraper, "up", labels, exists, func(t int) bool { return !down.has(t) })}
}

func plannedNode(name string, during span) []series {
	return []series{constant(nodeobit, "nodeobit_node_planned_termination", fmt.Sprintf(`node=%q`, name), 1, during)}
}

func plannedPod(name string, during span) []series {
	return []series{constant(nodeobit, "nodeobit_pod_planned_termination", fmt.Sprintf(`namespace="kube-system",pod=%q`, name), 1, during)}
}

func joiningNode(name string, during span) []series {
	return []series{constant(nodeobit, "nodeobit_node_joining", fmt.Sprintf(`node=%q`, name), 1, during)}
}

func joiningPod(name string, during span) []series {
	return []series{constant(nodeobit, "nodeobit_pod_joining", fmt.Sprintf(`namespace="kube-system",pod=%q`, name), 1, during)}
}

func stalledBirth(node string, during span) []series {
	labels := fmt.Sprintf(`node=%q,pool="default",rule="birth-stalled",severity="warning",waiting_on="cni"`, node)
	return []series{constant(nodeobit, "nodeobit_birth_finding", labels, 1, during)}
}

func plannedShortfall(during span) []series {
	return []series{constant(nodeobit, "nodeobit_daemonset_planned_unavailable", `namespace="kube-system",daemonset="cni"`, 1, during)}
}

func finding(node, rule, severity string, during span) []series {
	labels := fmt.Sprintf(`node=%q,trace_id="7ace",rule=%q,severity=%q,object_kind="Pod",namespace="shop",object="web-1"`,
		node, rule, severity)
	return []series{constant(nodeobit, "nodeobit_disruption_finding", labels, 1, during)}
}

// setup is one way to scrape a scenario.
type setup struct {
	// cluster is the label's value, or empty for none.
	cluster          string
	interval, offset int
	replicas         int
}

// everyOffset has a cluster for each interval and each second by which the two exporters' scrapes can differ.
func everyOffset() (setups []setup) {
	for _, interval := range []int{15, 30, 60} {
		for offset := range interval {
			setups = append(setups, setup{fmt.Sprintf("every-%d-offset-%d", interval, offset), interval, offset, 1})
		}
	}
	return setups
}

// someOffsets is for scenarios with many series: the offsets at the ends and in the middle of each interval.
func someOffsets(intervals ...int) (setups []setup) {
	return slices.DeleteFunc(everyOffset(), func(s setup) bool {
		return !slices.Contains(intervals, s.interval) || !slices.Contains([]int{0, 3, s.interval / 2, s.interval - 1}, s.offset)
	})
}

var (
	labelled   = []setup{{"prod", 30, 7, 1}}
	unlabelled = []setup{{"", 30, 7, 2}}
)

type input struct {
	Series string `json:"series"`
	Values string `json:"values"`
}

// scrape samples the series until the end, in the notation of a rule test whose interval is a second.
func (s setup) scrape(all []series, end int) (inputs []input) {
	for _, one := range all {
		first, replicas := event-1, s.replicas
		if one.from != nodeobit {
			first += s.offset
		}
		if one.from == scraper {
			replicas = 1
		}
		for replica := range replicas {
			labels := fmt.Sprintf(`cluster=%q,%s`, s.cluster, one.labels)
			if one.from != scraper {
				labels = fmt.Sprintf(`job=%q,instance="replica-%d",%s`, one.from, replica, labels)
			}
			if values, some := s.sample(one, (first+11*replica)%s.interval, end); some {
				inputs = append(inputs, input{one.name + "{" + strings.TrimSuffix(labels, ",") + "}", values})
			}
		}
	}
	return inputs
}

func (s setup) sample(one series, first, end int) (text string, some bool) {
	var values []string
	next, existed := 0, false
	for t := first; t <= end; t += s.interval {
		value, exists := one.at(t)
		if !exists && !existed {
			continue
		}
		if t > next {
			values = append(values, fmt.Sprintf("_x%d", t-next))
		}
		next, existed = t+1, exists
		if exists {
			values = append(values, fmt.Sprint(value))
		} else {
			values = append(values, "stale")
		}
	}
	return strings.Join(values, " "), len(values) > 0
}
