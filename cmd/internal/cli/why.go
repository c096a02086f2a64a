package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodeobit/nodeobit/cmd/internal/filter"
	"github.com/nodeobit/nodeobit/cmd/internal/report"
	"github.com/nodeobit/nodeobit/internal/phrase"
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
		Short: "Tell why a node went, or what became of a pod",
		Long: `Reads out the stored obituaries of a node, also when the Node and its Events are long gone.
NAME is a node, NodeClaim, instance ID or trace ID, or else a pod or workload: [namespace/]name.
node/NAME, nodeclaim/NAME and pod/NAME say which. * matches anything.`,
		Example: `  nodeobit why ip-10-0-12-34.ec2.internal
  nodeobit why i-0abc123def4567890
  nodeobit why shop/checkout-6d4b7c9f8-x2x7q`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || strings.TrimSpace(args[0]) == "" {
				return errors.New("name one node, NodeClaim, instance ID, pod or trace ID")
			}
			return nil
		},
		RunE: w.run,
	}
	cmd.Flags().StringVarP(&w.namespace, "namespace", "n", "", "look for a pod only in this `namespace`")
	cmd.Flags().BoolVar(&w.full, "full", false, "write every obituary in full; without it, more than three make a table")
	w.history = newHistory(cmd, "text")
	cmd.ValidArgsFunction = completion(w.completeFrom(machineNames))
	return cmd
}

// readings returns what the name can be as a machine's and as a pod's. One of the two may be empty.
func (w *why) readings(name string) (machine, pod string) {
	machine, pod = name, name
	kind, rest, _ := strings.Cut(name, "/")
	switch {
	case rest == "":
	case kind == "pod", kind == "pods":
		machine, pod = "", rest
	case kind == "node", kind == "nodes", strings.HasPrefix(kind, "nodeclaim"), strings.HasPrefix(kind, "nodedisruption"):
		machine = rest
	}
	if w.namespace != "" && !strings.Contains(pod, "/") {
		pod = w.namespace + "/" + pod
	}
	return machine, pod
}

func (w *why) run(cmd *cobra.Command, args []string) error {
	write, err := w.writer()
	if err != nil {
		return err
	}
	machine, pod := w.readings(strings.TrimSpace(args[0]))
	byMachine, byPod, now := filter.Filter{Nodes: []string{machine}}, filter.Filter{Pods: []string{pod}}, time.Now()
	s, err := w.read(cmd, func(o *rules.Obituary) bool { return byMachine.Matches(o, now) || byPod.Matches(o, now) })
	switch {
	case err != nil:
		return err
	case len(s.Obituaries) == 0 && len(s.Skipped) > 0:
		return fmt.Errorf("no record that could be read names %q, and %s could not be read", args[0],
			phrase.Count(len(s.Skipped), "record"))
	case s.oldest.IsZero():
		return fmt.Errorf("no record names %q: the cluster has no record of any disruption", args[0])
	case len(s.Obituaries) == 0:
		return fmt.Errorf("no record names %q. The oldest is from %s; for an earlier time, give `nodeobit audit` nodeobit's log",
			args[0], s.oldest.UTC().Format("2006-01-02 15:04 UTC"))
	}
	r := report.Report{Obituaries: byMachine.Apply(s.Obituaries, now), Skipped: s.Skipped, Full: w.full}
	aboutPods := len(r.Obituaries) == 0
	if aboutPods {
		r.Obituaries = s.Obituaries
	}
	w.bringUpToDate(cmd, &r)
	if aboutPods && w.output == "text" {
		if err := report.Fates(cmd.OutOrStdout(), r, podsMatching(&byPod, now)); err != nil {
			return err
		}
	}
	return write(cmd.OutOrStdout(), r)
}

// podsMatching asks the filter about each pod on its own.
func podsMatching(f *filter.Filter, now time.Time) func(*rules.Obituary, int) bool {
	return func(o *rules.Obituary, i int) bool {
		var alone rules.Obituary
		alone.Pods = o.Pods[i : i+1]
		return f.Matches(&alone, now)
	}
}
