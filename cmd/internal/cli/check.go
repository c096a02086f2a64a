package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/nodeobit/nodeobit/cmd/internal/check"
	"github.com/nodeobit/nodeobit/cmd/internal/report"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/evidence"
)

type checkCommand struct {
	*policy
	cluster cluster
	output  string
	failOn  failOn
	scope   check.Scope
	input   input
}

func newCheck() *cobra.Command {
	var c checkCommand
	cmd := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Say what will go wrong in the next disruption",
		Long: `Reads the cluster, changes nothing, and says what its next disruptions will do, each with its fix.
With a PATH (a file, a folder, or - for standard input) it reads a dump or a recording instead.

Exits 0; 1 if --fail-on matches a finding; 2 if it cannot check, or if --fail-on is set and a file
is cut off or contradicts another.`,
		Example: `  nodeobit check
  nodeobit check --nodepool default --fail-on warning
  nodeobit check -n shop
  ` + check.DumpCommand + ` | nodeobit check -`,
		RunE: interruptible(c.run),
	}
	flags := cmd.Flags()
	flags.StringVarP(&c.output, "output", "o", "text", "text or json")
	c.failOn.addTo(flags)
	flags.StringSliceVar(&c.scope.Pools, "nodepool", nil, "check only the nodes of these `pools`")
	flags.StringVarP(&c.scope.Namespace, "namespace", "n", "",
		"check only this `namespace` (default all, or the context's if you may not list all)")
	c.cluster, c.policy = newCluster(flags), newFilePolicy(flags)
	return cmd
}

func (c *checkCommand) run(cmd *cobra.Command, paths []string) error {
	write, err := report.CheckFormat(c.output)
	if err != nil {
		return err
	}
	state := check.NewCluster()
	c.input.isQuiet = isToldByReport(cmd, c.output)
	if err := c.read(cmd, paths, state); err != nil {
		return c.input.failed(cmd, err)
	}
	result, err := check.Run(state, c.scope, c.settings)
	if err != nil {
		return c.input.failed(cmd, err)
	}
	result.Skipped = sentencesOf(c.input.skipped)
	if err := write(cmd.OutOrStdout(), result); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	return c.failOn.verdict(result.Worst(), c.input.losses())
}

func (c *checkCommand) read(cmd *cobra.Command, paths []string, state *check.Cluster) error {
	if len(paths) == 0 {
		return c.readCluster(cmd, state)
	}
	if cmd.Flags().Changed("kubeconfig") || cmd.Flags().Changed("context") {
		return fmt.Errorf("name either files or a cluster, not both")
	}
	translator := c.translator
	translator.Inspect, translator.InspectJSON = state.Add, state.AddJSON
	if err := c.input.read(cmd, paths, translator, func(lifecycle.Observation) {}); err != nil {
		return err
	}
	state.AsOf(c.input.reader.Now(evidence.StrayGap))
	return nil
}

func (c *checkCommand) readCluster(cmd *cobra.Command, state *check.Cluster) error {
	config, err := c.cluster.config()
	if err != nil {
		return err
	}
	l, err := newLister(config, state, func(o omission) { c.input.skip(cmd, o) })
	if err != nil {
		return err
	}
	if c.scope.Namespace == "" && !l.mayListAll(cmd.Context()) {
		if c.scope.Namespace, err = c.cluster.namespaceOr(""); err != nil {
			return err
		}
		l.skip(omission{sentence: "checking only the namespace " + c.scope.Namespace + ": you may not list the pods of all"})
	}
	if err := l.listCluster(cmd.Context(), c.scope.Namespace, state); err != nil {
		return err
	}
	c.cluster.examine(cmd.Context(), l.builtIn, &state.Installation)
	return nil
}
