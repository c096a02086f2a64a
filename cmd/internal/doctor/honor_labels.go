package doctor

import (
	"context"
	"fmt"
	"slices"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/nodeobit/nodeobit/alerts/metric"
)

const fixHonorLabels = "Set honor_labels: true in that scrape job, or honorLabels: true in its ServiceMonitor or PodMonitor."

// checkHonorLabels reads the configuration, since no series has a label to lose until a node comes or goes.
func (e *exam) checkHonorLabels(ctx context.Context) Result {
	p, err := e.prometheus()
	switch {
	case err != nil:
		return e.noPrometheus(err)
	case len(p.ours) == 0:
		return unknown("Prometheus has no metrics from nodeobit.").fix("Fix the scrape first.")
	}
	jobs, err := p.jobsOfOurs()
	if i := slices.IndexFunc(jobs, func(job scrapeConfig) bool { return !job.HonorLabels }); i >= 0 {
		return failed("The scrape job %s lacks honor_labels, so alerts can name nodeobit's own pod instead of the right one.",
			jobs[i].Name).fix(fixHonorLabels)
	}
	switch {
	case len(jobs) > 0:
		return passed("The scrape job %s has honor_labels.", jobs[0].Name)
	case e.settings.Pushes:
		return skipped("nodeobit pushes its metrics, so no scrape can change their labels.")
	}
	// Another program scrapes, so only the damage can show.
	renamed, _ := p.query(ctx, fmt.Sprintf(`last_over_time(%s{exported_namespace!=""}[1h])`, metric.Pod.Name))
	if slices.ContainsFunc(renamed, func(s *model.Sample) bool { return !e.isAnothers(model.LabelSet(s.Metric)) }) {
		return failed("nodeobit's series have the label exported_namespace, so the job that scrapes it lacks honor_labels.").
			fix(fixHonorLabels)
	}
	reason := "its configuration does not show the job that scrapes nodeobit"
	if err != nil {
		reason = err.Error()
	}
	return unknown("Prometheus does not say how nodeobit is scraped: %s.", reason).
		fix("Pass --prometheus-url of the server that does the scraping. Or check the setting yourself, and pass --skip honor-labels.")
}

// jobsOfOurs goes from series to target to job, since relabeling can give the job label any value.
func (p *prometheus) jobsOfOurs() ([]scrapeConfig, error) {
	targets, err := p.targets()
	if err != nil {
		return nil, err
	}
	config, err := p.config()
	if err != nil {
		return nil, err
	}
	givesOurs := func(target promv1.ActiveTarget) bool {
		return slices.ContainsFunc(p.ours, func(s *model.Sample) bool {
			return s.Metric["job"] == target.Labels["job"] && s.Metric["instance"] == target.Labels["instance"]
		})
	}
	return slices.DeleteFunc(slices.Clone(config.Scrapes), func(job scrapeConfig) bool {
		return !slices.ContainsFunc(targets, func(t promv1.ActiveTarget) bool { return t.ScrapePool == job.Name && givesOurs(t) })
	}), nil
}
