package enforcer

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/enforcer/internal/webhook"
)

// addWebhook serves on every replica, since the Service picks any.
func (e *Enforcer) addWebhook(ctx context.Context, routes []webhook.Route, options Enforcement) error {
	client, err := actionClient(e.options.Config)
	if err != nil {
		return err
	}
	hook := &webhook.Server{
		Client: client, Log: e.options.Log, Namespace: e.options.Namespace, Name: options.WebhookName, URL: options.WebhookURL, Routes: routes,
		HasLeader: e.options.LeaderElection, Answers: metric.WebhookAnswers.NewCounters(metrics.Registry),
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", options.WebhookAddress)
	if err != nil {
		return fmt.Errorf("serving the webhook: %w", err)
	}
	server := &http.Server{
		Handler: hook.Handler(), ReadTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(e.options.Log.Handler(), slog.LevelDebug), // the probe reports what matters, once
	}
	reachable := prometheus.NewGaugeVec(prometheus.GaugeOpts(metric.WebhookReachable.Opts()), nil) // absent until there is an answer
	return errors.Join(
		metrics.Registry.Register(reachable),
		e.manager.Add(&manager.Server{
			Name: "webhook", Server: server, Listener: hook.Listen(listener), ShutdownTimeout: new(2 * time.Second),
		}),
		e.Go(hook.KeepCertificate),
		e.GoAsLeader(func(ctx context.Context) { hook.Probe(ctx, reachable) }))
}
