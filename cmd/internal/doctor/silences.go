package doctor

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/internal/delay"
)

const (
	noSilences       = "No Alertmanager is set, so nodeobit makes no silences."
	nameAlertmanager = "Pass --alertmanager-url with an address that this machine can reach, " +
		"and --alertmanager-config if it needs credentials."
)

// retryWait is longer than nodeobit waits before it repeats a request that failed.
const retryWait = 3 * time.Second

type alert struct{ Labels model.LabelSet }

// readAlerts returns those that fire, whether or not they are silenced.
func (e *exam) readAlerts(ctx context.Context) ([]alert, error) {
	alertmanager, err := e.reach(ctx, e.Alertmanager, e.settings.AlertmanagerURL)
	if err != nil {
		return nil, err
	}
	alertmanager.base.Path = strings.TrimSuffix(strings.TrimRight(alertmanager.base.Path, "/"), "/api/v2") // as "run" allows
	return getJSON[[]alert](ctx, alertmanager, "api/v2/alerts", nil)
}

// checkSilences has the leader's word from the start: it lists its silences as soon as it leads.
func (e *exam) checkSilences(ctx context.Context) Result {
	if e.settings.AlertmanagerURL == "" {
		return skipped(noSilences)
	}
	const fixURL = "Check that Alertmanager runs, and that the chart's value silences.alertmanagerURL names it, with any path prefix."
	succeeded, failures := e.leader().sum(metric.AlertmanagerRequests, "ok"), e.leader().sum(metric.AlertmanagerRequests, "failed")
	_, err := e.alertmanager()
	// What the user's own address does says nothing about the one that nodeobit has.
	isNodeobits := e.Alertmanager.URL == ""
	hasCredentials := e.settings.HasAlertmanagerConfig || strings.Contains(e.settings.AlertmanagerURL, "@")
	switch {
	case isNodeobits && isBroken(err):
		return failed("Silences cannot be made: %s.", err).fix(fixURL)
	case isNodeobits && errors.Is(err, errWantsCredentials) && !hasCredentials:
		return failed("Silences cannot be made: %s, and nodeobit has none.", err).
			fix("Put an http_config in a Secret, and name it in the chart's value silences.configSecret.name.")
	case failures > 0 && (succeeded == 0 || e.isStillFailing(ctx, failures)):
		return failed("nodeobit's requests to Alertmanager fail.").fix("Read the error with %s. %s", e.logsCommand(), fixURL)
	case err != nil: // an idle nodeobit sends no requests, so its last success can be days old
		return unknown("Alertmanager could not be asked: %s.", err).fix(nameAlertmanager)
	case succeeded > 0:
		return passed("Alertmanager answers, and nodeobit has reached it.")
	case isNodeobits:
		return passed("Alertmanager answers at the address that nodeobit has.")
	}
	return unknown("Alertmanager answers you, but the leader's metrics do not show that nodeobit reaches it.").
		fix("Look for errors with %s. If there are none, pass --skip silences.", e.logsCommand())
}

// isStillFailing tells an outage that lasts from one that is over. The counter has both.
func (e *exam) isStillFailing(ctx context.Context, before int) bool {
	return delay.For(ctx, retryWait) && e.readLeader(ctx).sum(metric.AlertmanagerRequests, "failed") > before
}
