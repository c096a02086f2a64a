package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodeobit/nodeobit/cmd/internal/filter"
	"github.com/nodeobit/nodeobit/cmd/internal/report"
	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/rules"
)

type list struct {
	*history
	*policy
	filter      *filter.Filter
	open, watch bool
}

func newList() *cobra.Command {
	var l list
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the disruptions that the cluster has a record of",
		Long: `Lists the disruptions that run has stored, oldest first, with what each open one is waiting on.
Below them it says how far each pool's rotation is, and why its other nodes wait.
If you may not read those, it lists the harm to the workloads of your namespace.`,
		Example: `  nodeobit list --since 24h
  nodeobit list --pool default --cause drifted --finding warning
  nodeobit list --since 7d -o workloads
  nodeobit list -n shop
  nodeobit list --open --watch`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              l.run,
	}
	cmd.Flags().BoolVar(&l.open, "open", false, "only the disruptions that have not closed")
	cmd.Flags().BoolVarP(&l.watch, "watch", "w", false, "go on, with a line for each change; for -o table, json and name")
	l.history, l.filter = newHistory(cmd, "table"), filter.New(cmd.Flags())
	l.policy = newFilePolicy(cmd.Flags())
	complete(cmd, "node", l.completeFrom(machineNames))
	complete(cmd, "pool", l.completeFrom(func(s v1alpha1.Summary) []string { return []string{s.Pool} }))
	complete(cmd, "cause", l.completeFrom(func(s v1alpha1.Summary) []string { return []string{s.Cause} }))
	complete(cmd, "finding", l.completeFrom(func(s v1alpha1.Summary) []string { return strings.Split(s.Findings, ",") }))
	return cmd
}

func (l *list) wanted(o *rules.Obituary) bool {
	return (!l.open || !o.Closed) && l.filter.Matches(o, time.Now())
}

func (l *list) run(cmd *cobra.Command, _ []string) error {
	if l.watch {
		return l.follow(cmd)
	}
	write, err := l.writer()
	if err != nil {
		return err
	}
	s, err := l.read(cmd, l.wanted)
	if errors.Is(err, errMayNotRead) {
		return l.runForTeam(cmd)
	} else if err != nil {
		return err
	}
	s.Namespaces = l.filter.Namespaces
	if slices.Contains([]string{"table", "text", "json", "yaml", "html"}, l.output) {
		if s.Rotations, err = l.rotations(cmd.Context(), s); err != nil {
			warn(cmd.ErrOrStderr(), "cannot tell of the pools' rotations: %v", err)
		}
	}
	s.IsOfRecords = true
	if s.oldest.IsZero() && len(s.Skipped)+len(s.Rotations) == 0 && isForTerminal(l.output) {
		warn(cmd.ErrOrStderr(), "the cluster has no record of a disruption")
		return nil
	}
	s.OnlyOpen = l.open
	l.makeCurrent(cmd, &s.Report)
	return write(cmd.OutOrStdout(), s.Report)
}

func (l *list) runForTeam(cmd *cobra.Command) error {
	if len(l.filter.Pools) > 0 {
		return fmt.Errorf("%w, which --pool needs", errMayNotRead)
	}
	all := 0
	found, err := l.readTeam(cmd.Context(), l.filter.Namespaces, func(d *v1alpha1.WorkloadDisruption) bool {
		all++
		return (!l.open || d.Ongoing) && l.filter.MatchesTeams(d, time.Now())
	})
	if err != nil {
		return err
	}
	switch {
	case len(found) > 0 || !isForTerminal(l.output):
		return l.writeTeam(cmd.OutOrStdout(), found)
	case all > 0:
		warn(cmd.ErrOrStderr(), "nothing matches: the filters left out %s", phrase.Count(all, "WorkloadDisruption"))
	default:
		warn(cmd.ErrOrStderr(), "no WorkloadDisruption was found. %s", report.NoTeamRecord)
	}
	return nil
}
