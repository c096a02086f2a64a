package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodeobit/nodeobit/cmd/internal/filter"
	"github.com/nodeobit/nodeobit/cmd/internal/redact"
	"github.com/nodeobit/nodeobit/cmd/internal/report"
	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/tracing"
)

type audit struct {
	*policy
	input                          *input
	filter                         *filter.Filter
	output                         string
	failOn                         failOn
	full, redact, send, shiftToNow bool
}

func newAudit() *cobra.Command {
	var a audit
	cmd := &cobra.Command{
		Use:   "audit PATH...",
		Short: "Judge the disruptions in files",
		Long: `Reads recordings, Karpenter and kubelet logs, kubectl's JSON and YAML, and API server audit logs,
plain or gzip, and gives each disruption in them the verdict that run would.
PATH is a file, a folder, or - for standard input.

Exits 0; 1 if --fail-on matches a finding; 2 for input that it cannot use.`,
		Example: `  nodeobit audit watch.jsonl.gz
  nodeobit audit -o json --fail-on warning incident/
  nodeobit audit --since 12h --pod shop/checkout karpenter.log events.json

  # A page for an incident review, or for a public issue
  nodeobit audit -o html --redact incident/ > report.html

  # Look at an old recording in a tracing backend
  OTEL_EXPORTER_OTLP_ENDPOINT=http://localhost:4318 nodeobit audit --send --shift-to-now watch.jsonl.gz`,
		Args: func(_ *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				return fmt.Errorf("name a file, a folder, or - for standard input")
			}
			return nil
		},
		RunE: a.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&a.output, "output", "o", "text", "one of "+report.FormatNames())
	a.failOn.addTo(flags)
	flags.BoolVar(&a.full, "full", false, "write every obituary in full; without it, more than three make a table")
	flags.BoolVar(&a.redact, "redact", false, "replace names, addresses and IDs, so that the report can be public")
	flags.BoolVar(&a.send, "send", false, "also send the traces to the collector that the OTEL_* variables name")
	flags.BoolVar(&a.shiftToNow, "shift-to-now", false, "move the traces so that the last one ends now, under new trace IDs")
	a.policy, a.input, a.filter = newPolicy(flags), newInput(flags), filter.New(flags)
	return cmd
}

func (a *audit) run(cmd *cobra.Command, paths []string) error {
	write, err := report.Format(a.output)
	if err != nil {
		return err
	}
	if a.shiftToNow && !a.send && a.output != "otlp-json" {
		return fmt.Errorf("--shift-to-now only moves traces: add --send or -o otlp-json")
	}
	r, err := a.report(cmd, paths)
	if err != nil {
		return err
	}
	if a.shiftToNow {
		r.Shift = tracing.ShiftToEndAt(r.Obituaries, time.Now())
	}
	if err := write(cmd.OutOrStdout(), r); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	if a.send {
		if err := sendTraces(cmd.Context(), cmd.ErrOrStderr(), r); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(r.Obituaries, func(o rules.Obituary) bool { return a.failOn.matches(o.Worst()) }) {
		return errFindings
	}
	return nil
}

// report filters by the real names, and learns the aliases from everything, so that no filter changes them.
func (a *audit) report(cmd *cobra.Command, paths []string) (report.Report, error) {
	var held heldWarnings
	if a.redact {
		held.hold(cmd)
	}
	all, now, err := a.judge(cmd, paths)
	kept := a.filter.Apply(all, now)
	if a.redact {
		redactor := redact.New(all, namablePaths(paths))
		for i := range kept {
			kept[i] = redactor.Obituary(kept[i])
		}
		err = held.release(cmd, redactor, err)
	}
	return report.Report{Obituaries: kept, LeftOut: len(all) - len(kept), Full: a.full, Redacted: a.redact}, err
}

func sendTraces(ctx context.Context, stderr io.Writer, r report.Report) error {
	sender, err := tracing.SenderFromEnvironment(ctx)
	if err != nil {
		return err
	}
	if sender == nil {
		return fmt.Errorf("--send needs a collector: set OTEL_EXPORTER_OTLP_ENDPOINT")
	}
	defer sender.Close(ctx)
	for i := range r.Obituaries {
		trace := tracing.Whole(&r.Obituaries[i], nil).Shifted(r.Shift)
		if err := sender.Send(ctx, trace); err != nil {
			return fmt.Errorf("sending the trace of %s: %w", r.Obituaries[i].Name(), err)
		}
		warn(stderr, "sent the trace of %s as %s", r.Obituaries[i].Name(), trace.ID())
	}
	return nil
}
