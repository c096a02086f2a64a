package doctor

import (
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/deploy"
	"github.com/nodeobit/nodeobit/internal/phrase"
)

const fixRuleLabels = "Set the chart's value prometheus.labels to the labels that your Prometheus selects rules by, " +
	"such as release: kube-prometheus-stack."

// checkRules takes any choice of bundles, but wants each of them whole.
func (e *exam) checkRules(ctx context.Context) Result {
	p, err := e.prometheus()
	if err != nil {
		return e.noPrometheus(err)
	}
	bundles, err := deploy.Bundles()
	if err != nil {
		return cannot("read the list of alerts", err)
	}
	all, err := p.alertingRules(ctx)
	if err != nil {
		return e.noPrometheus(err)
	}
	var names []string
	var ours []promv1.AlertingRule
	objects := e.ruleObjects(ctx)
	for _, bundle := range bundles {
		loaded := slices.DeleteFunc(slices.Clone(all), func(r promv1.AlertingRule) bool { return !slices.Contains(bundle.Alerts, r.Name) })
		if fault, isFaulty := faultOf(bundle, loaded, objects); isFaulty {
			return fault
		}
		if len(loaded) > 0 {
			names, ours = append(names, bundle.Name), append(ours, loaded...)
		}
	}
	if len(ours) == 0 {
		return failed("Prometheus has loaded none of nodeobit's alert rules.").
			fix("Set the chart's value prometheus.rules to [nodes, findings, health], or load the files in alerts/rules. " +
				"If you use only your own rules, pass --skip rules.")
	}
	if fault, isFaulty := e.emptySelector(ctx, p, ours); isFaulty {
		return fault
	}
	return passed("Prometheus has loaded %s from these bundles: %s.", phrase.Count(len(ours), "alert rule"), strings.Join(names, ", "))
}

func faultOf(bundle deploy.Bundle, loaded []promv1.AlertingRule, objects []string) (fault Result, isFaulty bool) {
	object := ownName + "-" + bundle.Name
	if len(loaded) == 0 {
		return failed("The PrometheusRule %s exists, but Prometheus has not loaded it.", object).fix(fixRuleLabels),
			slices.Contains(objects, object)
	}
	for _, rule := range loaded {
		if rule.Health == promv1.RuleHealthBad {
			return failed("Prometheus cannot evaluate %s: %s.", rule.Name, clause(rule.LastError)).
				fix("Load the bundle %s as it is shipped, and check that no two jobs scrape the same target.", bundle.Name), true
		}
	}
	missing := slices.DeleteFunc(slices.Clone(bundle.Alerts), func(name string) bool {
		return slices.ContainsFunc(loaded, func(r promv1.AlertingRule) bool { return r.Name == name })
	})
	return failed("The bundle %s in Prometheus lacks %s.", bundle.Name, phrase.SomeOf(missing)).
		fix("Upgrade the chart, or load this release's alerts/rules/%s.yaml.", bundle.Name), len(missing) > 0
}

func (p *prometheus) alertingRules(ctx context.Context) (all []promv1.AlertingRule, err error) {
	reply, err := ask[promv1.RulesResult](ctx, p, "rules", url.Values{"type": {"alert"}, "exclude_alerts": {"true"}})
	for _, group := range reply.Groups {
		for _, rule := range group.Rules {
			if alerting, ok := rule.(promv1.AlertingRule); ok {
				all = append(all, alerting)
			}
		}
	}
	return all, err
}

// ruleObjects names nodeobit's PrometheusRules. A cluster without the operator has none.
func (e *exam) ruleObjects(ctx context.Context) (names []string) {
	for _, path := range []string{"prometheusrules", "namespaces/" + e.namespace() + "/prometheusrules"} {
		var list metav1.PartialObjectMetadataList
		request := e.client.Discovery().RESTClient().Get().AbsPath("apis/monitoring.coreos.com/v1", path)
		text, err := request.Param("labelSelector", ownLabel).DoRaw(ctx)
		if err == nil && json.Unmarshal(text, &list) == nil {
			for _, object := range list.Items {
				names = append(names, object.Name)
			}
			break
		}
	}
	return names
}
