package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/nodeobit/nodeobit/alerts"
	"github.com/nodeobit/nodeobit/internal/phrase"
)

// scope has the labels that the installation's silences require of an alert.
func (e *exam) scope() model.LabelSet {
	silences := alerts.Alertmanager{Cluster: e.settings.ClusterName, Scope: e.settings.SilenceScope}
	scope := model.LabelSet{}
	for name, value := range silences.RequiredLabels() {
		scope[model.LabelName(name)] = model.LabelValue(value)
	}
	return scope
}

func (e *exam) checkSilenceScope(ctx context.Context) Result {
	if e.settings.AlertmanagerURL == "" {
		return skipped(noSilences)
	}
	scope := e.scope()
	if hasReference(scope.String()) {
		return unknown("The silences' scope is taken from a variable of the pod.").
			fix("Write it out in the chart's value clusterName or silences.scope, or pass --skip silence-scope.")
	}
	alerts, err := e.alertmanager()
	return judgeScope(scope, e.expectedAlerts(ctx, scope), alerts, err)
}

// judgeScope prefers the labels that Prometheus would give. A shared Alertmanager also has the alerts of other clusters.
func judgeScope(scope model.LabelSet, expected []model.LabelSet, alerts []alert, alertsErr error) Result {
	const fixScope = `Set the chart's value silences.scope to the labels of this cluster's alerts, such as {cluster: prod}, ` +
		`or to {cluster: ""} if they have no cluster label.`
	wanted, seen := describeScope(scope, scope), describeEach(scope, expected)
	aboutObjects, others := sortAlerts(alerts)
	if len(seen) > 0 && !slices.Contains(seen, wanted) && slices.Contains(describeEach(scope, aboutObjects), wanted) {
		return unknown("Some alerts match the silences' %s, but those of this cluster's Prometheus would have %s.",
			wanted, phrase.SomeOf(seen)).
			fix("Look at an alert of this cluster in Alertmanager. If it matches, pass --skip silence-scope. %s", fixScope)
	}
	for _, firing := range [][]model.LabelSet{aboutObjects, others} {
		if len(seen) == 0 {
			seen = describeEach(scope, firing)
		}
	}
	switch {
	case slices.Contains(seen, wanted):
		return passed("The silences are for alerts with %s, and your alerts match.", wanted)
	case len(seen) > 0:
		return failed("The silences match no alert: they are for alerts with %s, but yours have %s.", wanted, phrase.SomeOf(seen)).
			fix(fixScope)
	case alertsErr != nil:
		return unknown("Alertmanager could not be asked: %s.", alertsErr).fix(nameAlertmanager)
	}
	return unknown("No alert is firing, so there is none to compare the silences with.").
		fix("Pass --prometheus-url, so that its labels can be compared, or run this command again while an alert fires.")
}

// sortAlerts sets apart those such as Watchdog, which are made from no series, and so lack a cluster label that the scrape adds.
func sortAlerts(alerts []alert) (aboutObjects, others []model.LabelSet) {
	for _, a := range alerts {
		if a.Labels["node"] != "" || a.Labels["namespace"] != "" {
			aboutObjects = append(aboutObjects, a.Labels)
		} else {
			others = append(others, a.Labels)
		}
	}
	return aboutObjects, others
}

// expectedAlerts works out the labels that an alert on a node would have, for when none fires. It may find none.
func (e *exam) expectedAlerts(ctx context.Context, scope model.LabelSet) (expected []model.LabelSet) {
	p, err := e.prometheus()
	if err != nil {
		return nil
	}
	config, err := p.config()
	rewritesScope := func(r relabeling) bool { _, has := scope[r.TargetLabel]; return has }
	if err != nil || slices.ContainsFunc(config.Alerting.Relabelings, rewritesScope) {
		return nil
	}
	var names []string
	for name := range scope {
		if !model.LegacyValidation.IsValidLabelName(string(name)) { // it would be code in the query, and "run" refuses it
			return nil
		}
		names = append(names, string(name))
	}
	groups, _ := p.query(ctx, fmt.Sprintf("group by (%s) (%s)", strings.Join(names, ", "), nodeSeries))
	for _, group := range groups {
		expected = append(expected, config.Global.ExternalLabels.Merge(model.LabelSet(group.Metric)))
	}
	return expected
}

// describeScope words the values that the labels have for the scope's names.
func describeScope(scope, labels model.LabelSet) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(scope)) {
		if labels[name] == "" {
			parts = append(parts, fmt.Sprintf("no %s label", name))
		} else {
			parts = append(parts, fmt.Sprintf("%s=%q", name, labels[name]))
		}
	}
	return strings.Join(parts, " and ")
}

func describeEach(scope model.LabelSet, all []model.LabelSet) (distinct []string) {
	for _, labels := range all {
		distinct = append(distinct, describeScope(scope, labels))
	}
	slices.Sort(distinct)
	return slices.Compact(distinct)
}
