package cli

import (
	"context"
	"errors"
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
		Long: `Reads recordings, the logs of disruptors and kubelets, kubectl's output, audit logs and cloud records,
plain or in gzip, tar or zip, and gives each disruption in them the verdict that run would.
PATH is a file, a folder, or - for standard input.

Exits 0; 1 if --fail-on matches a finding; 2 for input that it cannot use. With --fail-on it also
exits 2 if evidence is cut off or contradicts itself, or if --node, --pod, --pool or -n names nothing in it.`,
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
		RunE: interruptible(a.run),
	}
	flags, groups := cmd.Flags(), groupFlags(cmd)
	flags.StringVarP(&a.output, "output", "o", "text", "one of "+report.FormatNames())
	a.failOn.addTo(flags)
	flags.BoolVar(&a.full, "full", false, "write every obituary in full; without it, more than three make a table")
	flags.BoolVar(&a.redact, "redact", false, "replace names, addresses and IDs, so that the report can be public")
	flags.BoolVar(&a.send, "send", false, "also send the traces to the collector that the OTEL_* variables name")
	flags.BoolVar(&a.shiftToNow, "shift-to-now", false, "move the traces so that the last one ends now, under new trace IDs")
	groups.call("The report")
	a.filter = filter.New(flags)
	groups.call("Filters")
	a.input = newInput(flags)
	groups.call("Logs that lack a year or a zone")
	a.policy = newPolicy(flags)
	groups.call("Thresholds")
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
	a.input.isQuiet = isToldByReport(cmd, a.output)
	defer paceAudit(cmd.Context(), a.input.size.Load)()
	r, doubts, err := a.report(cmd, paths)
	if err != nil {
		return err
	}
	if a.shiftToNow {
		r.Shift = tracing.ShiftToEndAt(r.Obituaries, r.Births, time.Now())
	}
	if err := write(cmd.OutOrStdout(), r); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	if a.send {
		if err := sendTraces(cmd.Context(), cmd.ErrOrStderr(), r); err != nil {
			return err
		}
	}
	var worst rules.Severity
	for i := range r.Obituaries {
		if severity := r.Obituaries[i].Worst(); severity.AtLeast(worst) {
			worst = severity
		}
	}
	for i := range r.Births {
		b := &r.Births[i]
		if b.Worst().AtLeast(worst) {
			worst = b.Worst()
		}
		if len(b.Findings) > 0 && slices.Contains([]string{"csv", "workloads", "workloads-csv"}, a.output) {
			warn(cmd.ErrOrStderr(), "the birth of %s stalled, which -o %s does not show: %s", b.Name(), a.output, b.Findings[0].Message)
		}
	}
	for i := range r.Rotations {
		if severity := r.Rotations[i].Worst(); severity.AtLeast(worst) {
			worst = severity
		}
	}
	return a.failOn.verdict(worst, doubts)
}

// sinceGap is how far a lone record may move the time that --since counts back from. If a true one is
// left out, the report only shows more.
const sinceGap = time.Hour

// report filters by the real names, and learns the aliases from everything, so that no filter changes them.
// The doubts are what keeps --fail-on from a verdict.
func (a *audit) report(cmd *cobra.Command, paths []string) (r report.Report, doubts []string, err error) {
	var warnings delayedWarnings
	if a.redact {
		warnings.capture(cmd)
	}
	unseen := a.filter.Unseen()
	if a.failOn.isSet() {
		a.input.unseen = unseen
	}
	all, err := a.judge(cmd, paths)
	for i := range all.Obituaries {
		unseen.Judged(&all.Obituaries[i])
	}
	for i := range all.Births {
		unseen.Born(&all.Births[i])
	}
	now := a.input.reader.Now(sinceGap)
	kept := a.filter.Apply(all.Obituaries, now)
	r = report.Report{Obituaries: kept, LeftOut: len(all.Obituaries) - len(kept), Skipped: sentencesOf(a.input.skipped),
		Births: a.filter.Births(all.Births, now), Rotations: a.filter.Rotations(all.Rotations, now), Namespaces: a.filter.Namespaces,
		Full: a.full, Limits: a.input.limits()}
	doubts = append(a.input.losses(), unseen.Faults()...)
	if !a.redact {
		return r, doubts, err
	}
	redactor := redact.New(contentsOf(all), a.input.listing.met)
	return redacted(r, redactor), eachOf(doubts, redactor.Message), warnings.release(cmd, redactor, err)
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
	var failures []error
	for _, trace := range r.Traces() {
		name := trace.Name()
		err := sender.Send(ctx, trace)
		if err == nil {
			warn(stderr, "sent the trace of %s as %s", name, trace.ID())
			continue
		}
		failures = append(failures, fmt.Errorf("sending the trace of %s: %w", name, err))
		if !errors.Is(err, tracing.ErrRejected) { // which says nothing of the next trace
			break
		}
	}
	return errors.Join(failures...)
}
