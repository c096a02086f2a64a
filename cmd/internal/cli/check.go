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
	pools   []string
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
  ` + check.DumpCommand + ` | nodeobit check -`,
		RunE: interruptible(c.run),
	}
	flags := cmd.Flags()
	flags.StringVarP(&c.output, "output", "o", "text", "text or json")
	c.failOn.addTo(flags)
	flags.StringSliceVar(&c.pools, "nodepool", nil, "check only the nodes of these `pools`")
	c.cluster, c.policy = newCluster(flags), newFilePolicy(flags)
	return cmd
}

func (c *checkCommand) run(cmd *cobra.Command, paths []string) error {
	write, err := report.CheckFormat(c.output)
	if err != nil {
		return err
	}
	state := check.NewCluster()
	if err := c.read(cmd, paths, state); err != nil {
		return err
	}
	result, err := check.Run(state, c.pools, c.settings)
	if err != nil {
		return err
	}
	result.Skipped = sentencesOf(c.input.skipped)
	if err := write(cmd.OutOrStdout(), result); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	return c.failOn.verdict(result.Worst(), c.input.losses())
}

func (c *checkCommand) read(cmd *cobra.Command, paths []string, state *check.Cluster) error {
	if len(paths) == 0 {
		config, err := c.cluster.config()
		if err != nil {
			return err
		}
		return listCluster(cmd.Context(), config, state.Add, func(o omission) { c.input.skip(cmd, o) })
	}
	if cmd.Flags().Changed("kubeconfig") || cmd.Flags().Changed("context") {
		return fmt.Errorf("name either files or a cluster, not both")
	}
	translator := c.translator
	translator.Inspect = state.Add
	if err := c.input.read(cmd, paths, translator, func(lifecycle.Observation) {}); err != nil {
		return err
	}
	state.AsOf(c.input.reader.Now(evidence.StrayGap))
	return nil
}
