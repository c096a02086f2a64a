package cli

import (
	"errors"
	"net/http"
	"os"
	"time"

	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/nodeobit/nodeobit/alerts"
	"github.com/nodeobit/nodeobit/alerts/stock"
	"github.com/nodeobit/nodeobit/enforcer"
)

// alertmanager is the flags that find an Alertmanager, and this cluster's silences in it.
type alertmanager struct{ alerts.Alertmanager }

func newAlertmanager(flags *pflag.FlagSet) *alertmanager {
	a := &alertmanager{}
	flags.StringVar(&a.URL, "alertmanager-url", "", "the `URL` of the Alertmanager that keeps nodeobit's silences, with any path prefix")
	flags.StringVar(&a.ConfigFile, "alertmanager-config", "", "a `file` with a Prometheus http_config: authentication, TLS and headers")
	flags.StringToStringVar(&a.Scope, "silence-scope", nil,
		"the `label=value` pairs that this cluster's alerts have, if not cluster=<--cluster-name>")
	return a
}

func (a *alertmanager) in(cluster string) alerts.Alertmanager {
	named := a.Alertmanager
	named.Cluster = cluster
	return named
}

// alerting is the part of "run" that exports metrics and keeps silences.
type alerting struct {
	metricsAddress string
	push           alerts.PushOptions
	alertmanager   *alertmanager
	silences       alerts.SilenceOptions
}

func (a *alerting) addMetricsFlags(flags *pflag.FlagSet) {
	flags.StringVar(&a.metricsAddress, "metrics-address", ":8080", "where to serve /metrics")
	flags.StringVar(&a.push.URL, "push-url", "", "also push the metrics to this `URL`, such as VictoriaMetrics' /api/v1/import/prometheus")
	flags.DurationVar(&a.push.Interval, "push-interval", 15*time.Second, "how often to push the metrics")
	flags.StringVar(&a.push.HeadersFile, "push-headers-file", "", "a `file` of \"Header: value\" lines to send with each push")
}

func (a *alerting) addSilenceFlags(flags *pflag.FlagSet) {
	a.alertmanager = newAlertmanager(flags)
	flags.StringSliceVar(&a.silences.NodeAlerts, "silence-node-alerts", stock.NodeAlerts(),
		"the `names` of the alerts with a node label that may be silenced")
	flags.StringSliceVar(&a.silences.PodAlerts, "silence-pod-alerts", stock.PodAlerts(),
		"the `names` of the alerts with namespace and pod labels that may be silenced")
	flags.StringSliceVar(&a.silences.DeploymentAlerts, "silence-deployment-alerts", stock.DeploymentAlerts(),
		"the `names` of the alerts with namespace and deployment labels that may be silenced during a surge")
	flags.IntVar(&a.silences.Limit, "max-silences", 200, "the most silences at a time; a node takes two")
	flags.StringVar(&a.silences.TraceURL, "trace-url", "",
		"the `URL` of a trace, with "+alerts.TraceIDPlaceholder+" in it, for the comments of silences")
}

func (a *alerting) start(e *enforcer.Enforcer, options enforcer.Options) error {
	m := alerts.NewMetrics(e, metrics.Registry)
	e.OnClosed(m.Count)
	e.OnBorn(m.CountBirth)
	mux := http.NewServeMux()
	mux.Handle("/metrics", m.Handler(options.Log))
	return errors.Join(e.Go(m.Run), e.Serve("metrics", a.metricsAddress, mux), a.startPush(e, m, options), a.startSilences(e, options))
}

func (a *alerting) startPush(e *enforcer.Enforcer, m *alerts.Metrics, options enforcer.Options) error {
	if a.push.URL == "" {
		return nil
	}
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	a.push.Labels, a.push.Log = map[string]string{"job": "nodeobit", "instance": host, "cluster": options.Cluster}, options.Log
	push, err := m.Pusher(a.push)
	if err != nil {
		return err
	}
	return e.Go(push)
}

func (a *alerting) startSilences(e *enforcer.Enforcer, options enforcer.Options) error {
	if a.alertmanager.URL == "" {
		return nil
	}
	a.silences.Alertmanager, a.silences.Log, a.silences.Record = a.alertmanager.in(options.Cluster), options.Log, e
	silencer, err := alerts.NewSilencer(e, metrics.Registry, a.silences)
	if err != nil {
		return err
	}
	return e.GoAsLeader(silencer.Run)
}
