package doctor

import (
	"context"
	"regexp"
	"strings"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"

	"github.com/nodeobit/nodeobit/internal/phrase"
)

// quotedURL is how a failed scrape starts. Its query can hold a password.
var quotedURL = regexp.MustCompile(`\w+ "https?://[^"]*": `)

func (e *exam) checkScrape(context.Context) Result {
	p, err := e.prometheus()
	if err != nil {
		return e.noPrometheus(err)
	}
	targets, _ := p.targets() // a store that scrapes nothing itself has none, and its series are proof enough
	for _, target := range targets {
		isOurs := strings.Contains(string(target.Labels["job"]), ownName) && !e.isAnothers(target.Labels)
		if isOurs && target.Health == promv1.HealthBad {
			return failed("Prometheus cannot scrape nodeobit at %s: %s.", target.Labels["instance"],
				clause(quotedURL.ReplaceAllString(target.LastError, ""))).
				fix("Let Prometheus reach the pods' port metrics. If the chart's networkPolicy is on, add it to networkPolicy.metricsFrom.")
		}
	}
	switch {
	case len(p.ours) > 0:
		return passed("Prometheus, at %s, has the metrics of %s.", p.name, phrase.Count(len(p.ours), "replica"))
	case p.others > 0:
		return failed("Prometheus, at %s, has nodeobit's metrics, but their pod or cluster label is not this installation's.", p.name).
			fix("If the pods are new, wait a minute. If not, check the chart's values prometheus.monitor and clusterName.")
	case e.settings.Pushes:
		return failed("Prometheus, at %s, has none of the metrics that nodeobit pushes.", p.name).
			fix("Check --push-url, and read the error with %s.", e.logsCommand())
	}
	return failed("Prometheus, at %s, does not scrape nodeobit.", p.name).
		fix("Set the chart's value prometheus.monitor to ServiceMonitor, and prometheus.labels to the labels that your Prometheus " +
			"selects, such as release: kube-prometheus-stack. Without the operator, add a scrape job named nodeobit. " +
			"A new target can take a minute.")
}
