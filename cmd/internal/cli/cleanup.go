package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodeobit/nodeobit/alerts"
	"github.com/nodeobit/nodeobit/enforcer"
	"github.com/nodeobit/nodeobit/internal/plain"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// silences is what --only calls them.
const silences rules.ActionName = "silences"

type cleanup struct {
	enforcer.Cleanup
	cluster      cluster
	clusterName  string
	alertmanager *alertmanager
	out          io.Writer
	found        bool
}

func newCleanup() *cobra.Command {
	var c cleanup
	cmd := &cobra.Command{
		Use:   "cleanup",
		Short: "Undo what the actions have left in the cluster, and end nodeobit's silences",
		Long: `Removes what the actions have left in the cluster, and nodeobit's silences. It needs no running
controller, and can be repeated. A controller that still enforces an action puts its marks back.`,
		Example: `  nodeobit cleanup --dry-run
  nodeobit cleanup --only hold-daemonsets
  nodeobit cleanup --alertmanager-url http://localhost:9093 --cluster-name staging`,
		Args: cobra.NoArgs,
		RunE: c.run,
	}
	flags, known := cmd.Flags(), append(rules.ActionNames(), silences)
	flags.Var(&actionList{&c.Actions, known}, "only", "clean up only after these: "+joinActions(known))
	flags.BoolVar(&c.DryRun, "dry-run", false, "say what would be removed")
	flags.StringVar(&c.clusterName, "cluster-name", "", "the cluster's `name` in silences")
	flags.StringVar(&c.WebhookName, "webhook-name", "",
		"also delete the MutatingWebhookConfiguration and Secret of this `name`, if run --webhook-url made them")
	flags.StringVarP(&c.Namespace, "namespace", "n", "", "the `namespace` of the webhook's Secret (default the pod's, or the context's)")
	c.cluster, c.alertmanager = newCluster(flags), newAlertmanager(flags)
	return cmd
}

func (c *cleanup) run(cmd *cobra.Command, _ []string) error {
	if !cmd.Flags().Changed("only") {
		c.Actions = append(rules.ActionNames(), silences)
	} else if slices.Equal(c.Actions, []rules.ActionName{silences}) && c.alertmanager.URL == "" {
		return errors.New("--only silences needs --alertmanager-url")
	}
	c.out, c.Report = cmd.OutOrStdout(), c.print
	err := errors.Join(c.cleanCluster(cmd.Context()), c.cleanSilences(cmd.Context()))
	if err == nil && !c.found {
		_, err = fmt.Fprintln(c.out, "Nothing to remove.")
	}
	return err
}

func (c *cleanup) cleanCluster(ctx context.Context) (err error) {
	if !slices.ContainsFunc(c.Actions, func(name rules.ActionName) bool { return name != silences }) {
		return nil
	}
	if c.Config, err = c.cluster.config(); err != nil {
		return err
	}
	if c.Namespace, err = c.cluster.namespaceOr(c.Namespace); err != nil {
		return err
	}
	return c.Run(ctx)
}

func (c *cleanup) cleanSilences(ctx context.Context) error {
	if !slices.Contains(c.Actions, silences) || c.alertmanager.URL == "" {
		return nil
	}
	subjects, err := alerts.ExpireSilences(ctx, c.alertmanager.in(c.clusterName), c.DryRun)
	for _, subject := range subjects {
		removal := lifecycle.Action{Name: string(silences), Result: lifecycle.ActionDone, Detail: "expire the silence of " + subject}
		if c.DryRun {
			removal.Result = lifecycle.ActionWithheld
		}
		c.print("", removal)
	}
	return err
}

func (c *cleanup) print(node string, removal lifecycle.Action) {
	c.found = true
	about := strings.TrimSpace(removal.Name + " " + node)
	line := fmt.Sprintf("%-9s %s: %s", removal.Result, about, removal.Detail)
	_, _ = fmt.Fprintln(c.out, plain.Text(line)) // the removal counts, not its report
}
