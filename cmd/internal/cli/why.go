package cli

import (
	"cmp"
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
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

type why struct {
	*history
	namespace string
	full      bool
}

func newWhy() *cobra.Command {
	var w why
	cmd := &cobra.Command{
		Use:   "why NAME",
		Short: "Tell why a node went, or what became of a workload or a pod",
		Long: `Reads out the stored obituaries of a node, also when the Node and its Events are long gone.
NAME is a node, NodeClaim, instance ID or trace ID, or else a pod or workload: [namespace/]name.
A kind says which, as in kubectl: node/NAME, deployment/NAME, svc/NAME, pod/NAME. * matches anything.
Of a node or NodeClaim that exists now, it also tells how it joined, or what it still waits on.

If you may not read those records, it reads what your namespace was told of its workloads.`,
		Example: `  nodeobit why ip-10-0-12-34.ec2.internal
  nodeobit why i-0abc123def4567890
  nodeobit why deployment/checkout -n shop
  nodeobit why shop/checkout-6d4b7c9f8-x2x7q`,
		Args: func(_ *cobra.Command, args []string) error {
			isOne := len(args) == 1 || len(args) == 2 && filter.KindOf(args[0]) != ""
			if !isOne || strings.TrimSpace(args[len(args)-1]) == "" {
				return errors.New("name one node, NodeClaim, instance ID, workload, Service, pod or trace ID")
			}
			return nil
		},
		RunE: w.run,
	}
	cmd.Flags().StringVarP(&w.namespace, "namespace", "n", "", "look for a workload or a pod only in this `namespace`")
	cmd.Flags().BoolVar(&w.full, "full", false, "write every obituary in full; without it, more than three make a table")
	w.history = newHistory(cmd, "text")
	cmd.ValidArgsFunction = completion(w.completeFrom(machineNames))
	return cmd
}

func (w *why) run(cmd *cobra.Command, args []string) error {
	write, err := w.writer()
	if err != nil {
		return err
	}
	name := strings.TrimSpace(strings.Join(args, "/"))
	asked, err := subjectOf(name, w.namespace).withServiceResolved(cmd.Context(), w.cluster)
	if err != nil {
		return err
	}
	byMachine, now := filter.Filter{Nodes: []string{asked.machine}}, time.Now()
	s, err := w.read(cmd, func(o *rules.Obituary) bool {
		return byMachine.Matches(o, now) || hasPod(o, asked.has) || hasPod(o, asked.replaces)
	})
	switch {
	case errors.Is(err, errMayNotRead):
		return w.runForTeam(cmd, name, asked)
	case err != nil:
		return err
	}
	births := w.birthOf(cmd, asked.machine)
	if len(s.Obituaries)+len(births) == 0 {
		return noRecordOf(name, s)
	}
	r := report.Report{Obituaries: byMachine.Apply(s.Obituaries, now), Skipped: s.Skipped, Full: w.full}
	r.Births, r.BirthsAreCurrent = births, true
	var isAsked func(*lifecycle.Pod) bool
	// The first reading that any record bears out is the one that was meant.
	for _, reading := range []func(*lifecycle.Pod) bool{asked.has, asked.replaces} {
		if len(r.Obituaries)+len(births) == 0 {
			isAsked = reading
			r.Obituaries = slices.DeleteFunc(slices.Clone(s.Obituaries), func(o rules.Obituary) bool { return !hasPod(&o, reading) })
		}
	}
	w.makeCurrent(cmd, &r)
	if isAsked != nil && w.output == "text" {
		if err := report.Fates(cmd.OutOrStdout(), r, isAsked); err != nil {
			return err
		}
	}
	return write(cmd.OutOrStdout(), r)
}

func hasPod(o *rules.Obituary, match func(*lifecycle.Pod) bool) bool {
	for i := range o.Pods {
		if match(&o.Pods[i]) {
			return true
		}
	}
	return false
}

func noRecordOf(name string, s selection) error {
	switch {
	case len(s.Skipped) > 0:
		return fmt.Errorf("no record that could be read names %q, and %s could not be read, such as %s",
			name, phrase.Count(len(s.Skipped), "record"), s.Skipped[0])
	case s.oldest.IsZero():
		return fmt.Errorf("no record names %q: the cluster has no record of any disruption", name)
	}
	return fmt.Errorf("no record names %q. The oldest is from %s; for an earlier time, give `nodeobit audit` nodeobit's log",
		name, s.oldest.UTC().Format("2006-01-02 15:04 UTC"))
}

func (w *why) runForTeam(cmd *cobra.Command, name string, asked subject) error {
	byMachine := filter.Filter{Nodes: []string{asked.machine}}
	found, err := w.readTeam(cmd.Context(), []string{cmp.Or(asked.namespace, w.namespace)}, func(d *v1alpha1.WorkloadDisruption) bool {
		workload := lifecycle.Workload{Namespace: d.Namespace, Kind: d.Workload.Kind, Name: d.Workload.Name}
		return byMachine.MatchesTeams(d, time.Now()) || asked.isWorkload(workload) || asked.isNewPodOf(workload) ||
			slices.ContainsFunc(d.Pods, func(pod string) bool { return asked.isPod(d.Namespace, pod) })
	})
	if err != nil {
		return err
	}
	if len(found) == 0 {
		return fmt.Errorf("no WorkloadDisruption names %q, and you may read no other record. %s", name, report.NoTeamRecord)
	}
	return w.writeTeam(cmd.OutOrStdout(), found)
}
