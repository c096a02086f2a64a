package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodeobit/nodeobit/cmd/internal/report"
	"github.com/nodeobit/nodeobit/enforcer"
	"github.com/nodeobit/nodeobit/internal/version"
	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/tracing"
)

type run struct {
	*policy
	cluster     cluster
	logging     *logging
	options     enforcer.Options
	alerting    *alerting
	enforcement *enforcer.Enforcement
}

func newRun() *cobra.Command {
	var r run
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Follow a cluster, and trace every node disruption",
		Long: `Watches a cluster and sends one trace for each node disruption to the collector that the OTEL_*
variables name. With no collector, it prints each obituary instead.`,
		Example: `  nodeobit run
  OTEL_EXPORTER_OTLP_ENDPOINT=http://localhost:4318 nodeobit run --cluster-name staging`,
		Args: cobra.NoArgs,
		RunE: r.run,
	}
	flags, groups := cmd.Flags(), groupFlags(cmd)
	r.cluster, r.logging = newCluster(flags), newLogging(flags)
	flags.StringVar(&r.options.Cluster, "cluster-name", "", "the cluster's `name` in traces, logs and silences")
	flags.StringVar(&r.options.ProbeAddress, "probe-address", ":8081", "where to serve /healthz and /readyz")
	flags.BoolVar(&r.options.LeaderElection, "leader-elect", false, "take turns with other replicas; an installation always sets this")
	flags.StringVarP(&r.options.Namespace, "namespace", "n", "",
		"nodeobit's own `namespace`, for the leader's Lease (default the pod's, or the context's)")
	groups.call("The cluster and this process")

	r.options.Retention = 7 * 24 * time.Hour
	flags.Var((*threshold)(&r.options.Retention), "retention", "how long a closed record is kept; only with --leader-elect is any removed")
	flags.IntVar(&r.options.MaxRecords, "max-records", 5000, "how many records are kept; only with --leader-elect is any removed")
	groups.call("History")

	r.alerting = &alerting{}
	r.alerting.addMetricsFlags(flags)
	groups.call("Metrics")
	r.alerting.addSilenceFlags(flags)
	groups.call("Silences")

	r.policy = newPolicy(flags)
	groups.call("Thresholds")
	r.enforcement = newEnforcement(flags, &r.settings)
	groups.call("Actions")
	return cmd
}

func (r *run) run(cmd *cobra.Command, _ []string) error {
	ctx, options := cmd.Context(), r.options
	options.Log = r.logging.start(cmd.ErrOrStderr())
	options.Translator, options.Model, options.Settings = r.translator, r.model, r.settings
	if options.MaxRecords < 1 {
		return fmt.Errorf("--max-records is %d: it must be 1 or more", options.MaxRecords)
	}
	var err error
	if options.Config, err = r.cluster.config(); err != nil {
		return err
	}
	if options.Namespace, err = r.cluster.namespaceOr(options.Namespace); err != nil {
		return err
	}
	if options.Sender, err = tracing.SenderFromEnvironment(ctx); err != nil {
		return err
	}
	if options.Sender != nil {
		options.Sender.Log = options.Log
		defer options.Sender.Close(context.WithoutCancel(ctx))
	}
	e, err := enforcer.New(ctx, options)
	if err != nil {
		return err
	}
	if options.Sender == nil {
		e.OnClosed(func(o *rules.Obituary) {
			if err := report.Text(cmd.OutOrStdout(), report.Report{Obituaries: []rules.Obituary{*o}}); err != nil {
				options.Log.Error("cannot print an obituary", "error", err)
			}
			_, _ = fmt.Fprintln(cmd.OutOrStdout())
		})
	}
	if err := paceRun(e); err != nil {
		return err
	}
	if err := r.alerting.start(e, options); err != nil {
		return err
	}
	if err := e.Enforce(ctx, *r.enforcement); err != nil {
		return err
	}
	options.Log.Info("started", "version", version.String(), "server", options.Config.Host, "sendsTraces", options.Sender != nil,
		"enforces", options.Settings.Enforced)
	return e.Run(ctx)
}
