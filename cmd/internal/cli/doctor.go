package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nodeobit/nodeobit/cmd/internal/doctor"
	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/rules"
)

type doctorCommand struct {
	doctor.Options
	cluster cluster
	output  string
}

func newDoctor() *cobra.Command {
	d := doctorCommand{Options: doctor.Options{
		ReadArguments: readRunArguments,
		Prometheus:    doctor.Address{Flag: "prometheus"},
		Alertmanager:  doctor.Address{Flag: "alertmanager"},
		Collector:     doctor.Address{Flag: "collector"},
	}}
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say whether the installation works, and what to change if not",
		Long: `Finds nodeobit in the cluster, and checks its pods, permissions, CRDs and webhook, the collector,
Prometheus and Alertmanager. It changes nothing. A URL that names a Service of the cluster is reached
through the API server, so it needs no port-forward.

Exits 0 if all is well; 1 if a check failed; 2 if none failed, but one could not be made.`,
		Example: `  nodeobit doctor
  nodeobit doctor --prometheus-url http://prometheus.monitoring:9090
  nodeobit doctor --skip scrape,honor-labels,rules`,
		Args: cobra.NoArgs,
		RunE: interruptible(d.run),
	}
	flags := cmd.Flags()
	flags.StringVarP(&d.output, "output", "o", "text", "text or json")
	flags.StringVarP(&d.Namespace, "namespace", "n", "", "the `namespace` that nodeobit is installed in (default any)")
	flags.StringSliceVar(&d.Skip, "skip", nil, "the `checks` to leave out: "+strings.Join(doctor.Names(), ", "))
	flags.StringVar(&d.Prometheus.URL, "prometheus-url", "", "the `URL` of Prometheus (default the one in the cluster)")
	flags.StringVar(&d.Prometheus.ConfigFile, "prometheus-config", "", "a `file` with a Prometheus http_config for --prometheus-url")
	flags.StringVar(&d.Alertmanager.URL, "alertmanager-url", "", "the `URL` of Alertmanager (default the one that nodeobit has)")
	flags.StringVar(&d.Alertmanager.ConfigFile, "alertmanager-config", "", "a `file` with a Prometheus http_config for --alertmanager-url")
	flags.StringVar(&d.Collector.URL, "collector-url", "", "the `URL` of the collector (default the one that nodeobit has)")
	d.cluster = newCluster(flags)
	complete(cmd, "skip", doctor.Names)
	return cmd
}

func (d *doctorCommand) run(cmd *cobra.Command, _ []string) error {
	write, err := doctor.Format(d.output)
	if err != nil {
		return err
	}
	if d.Cluster, err = d.cluster.config(); err != nil {
		return err
	}
	if d.ContextNamespace, err = d.cluster.namespaceOr(""); err != nil {
		return err
	}
	report, err := doctor.Run(cmd.Context(), d.Options)
	if err != nil {
		return err
	}
	if err := write(cmd.OutOrStdout(), report); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	if n := report.Count(doctor.Failed); n > 0 {
		return failedChecks(n)
	}
	if n := report.Count(doctor.Unknown); n > 0 {
		return fmt.Errorf("%s could not be made", phrase.Count(n, "check"))
	}
	return nil
}

// failedChecks ends the command as findings do.
type failedChecks int

func (n failedChecks) Error() string      { return phrase.Count(int(n), "check") + " failed" }
func (failedChecks) Is(target error) bool { return target == errFindings }

// readRunArguments reads an installation's command line with the flags of "run" itself, so that their defaults are the same.
// It leaves out --config, whose file is in the pod.
func readRunArguments(args []string) (doctor.Settings, error) {
	flags := pflag.NewFlagSet("run", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	var s doctor.Settings
	var policy rules.Settings
	var alerting alerting
	alerting.addMetricsFlags(flags)
	alerting.addSilenceFlags(flags)
	enforcement := newEnforcement(flags, &policy)
	flags.StringVar(&s.ClusterName, "cluster-name", "", "")
	flags.BoolVar(&s.LeaderElection, "leader-elect", false, "")
	// The kubelet replaces a $(NAME), so a flag that has one may well be right.
	err := flags.ParseAll(args, func(flag *pflag.Flag, value string) error {
		if flags.Set(flag.Name, value) != nil && (flag.Name == "enforce" || !strings.Contains(value, "$(")) {
			return errors.New("this release cannot read the value of --" + flag.Name) // the value may be a secret
		}
		return nil
	})
	s.Actions, s.WebhookName = policy.Enforced, enforcement.WebhookName
	s.MetricsAddress, s.Pushes = alerting.metricsAddress, alerting.push.URL != ""
	s.AlertmanagerURL, s.SilenceScope = alerting.alertmanager.URL, alerting.alertmanager.Scope
	s.HasAlertmanagerConfig = alerting.alertmanager.ConfigFile != ""
	return s, err
}
