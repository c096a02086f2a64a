package doctor

import (
	"context"
	"regexp"
	"slices"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"

	"github.com/nodeobit/nodeobit/alerts/metric"
)

// nodeSeries is one that kube-state-metrics always has, and that the alerts on nodes are made from.
const nodeSeries = "kube_node_status_condition"

// exporters has, for each source of the rules, a series that it always has.
var exporters = []struct {
	name, series, fix string
	// job finds the rules' matcher for it, in a query as Prometheus prints it.
	job *regexp.Regexp
}{
	{"nodeobit", metric.WatchesCurrent.Name, "Fix the scrape, and give its job a name with nodeobit in it.", jobMatcherOf("nodeobit_")},
	{"kube-state-metrics", nodeSeries,
		"Have Prometheus scrape kube-state-metrics, and set the chart's value prometheus.stateMetricsJob to its job label.",
		jobMatcherOf("kube_")},
}

func jobMatcherOf(prefix string) *regexp.Regexp {
	return regexp.MustCompile(`\b` + prefix + `\w+\{(?:[^{}]*, ?)?(job=~?"(?:[^"\\]|\\.)*")`)
}

// emptySelector finds rules that are loaded and healthy, and can never fire.
func (e *exam) emptySelector(ctx context.Context, p *prometheus, rules []promv1.AlertingRule) (fault Result, isFaulty bool) {
	for _, exporter := range exporters {
		i := slices.IndexFunc(rules, func(r promv1.AlertingRule) bool { return exporter.job.MatchString(r.Query) })
		if i < 0 {
			continue
		}
		matcher := exporter.job.FindStringSubmatch(rules[i].Query)[1]
		found, err := p.query(ctx, "count("+exporter.series+"{"+matcher+"})")
		if err != nil {
			return e.noPrometheus(err), true
		}
		if len(found) == 0 {
			return failed("The rules are loaded, but they look for %s in %s, and no such series exists.", exporter.name, matcher).
				fix("%s", exporter.fix), true
		}
	}
	return Result{}, false
}
