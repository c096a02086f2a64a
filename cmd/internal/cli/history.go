package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodeobit/nodeobit/cmd/internal/report"
	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	records "github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/rules"
)

// history is what list and why share: the cluster's records, and how to write them.
type history struct {
	cluster cluster
	output  string
}

func newHistory(cmd *cobra.Command, output string) *history {
	h := &history{cluster: newCluster(cmd.Flags())}
	formats := report.FormatNames() + ", yaml, name"
	cmd.Flags().StringVarP(&h.output, "output", "o", output, "one of "+formats)
	complete(cmd, "output", func() []string { return strings.Split(formats, ", ") })
	complete(cmd, "context", h.contexts)
	return h
}

func (h *history) client() (*records.Client, error) {
	config, err := h.cluster.config()
	if err != nil {
		return nil, err
	}
	return records.NewClient(config)
}

// selection is the obituaries that were wanted, oldest first.
type selection struct {
	report.Report
	// oldest is when the oldest record of all began, and version where a watch goes on from.
	oldest  time.Time
	version string
	// turns has the disruptions of drifted nodes, wanted or not, by trace ID.
	turns map[string]rules.Turn
}

func (h *history) read(cmd *cobra.Command, wanted func(*rules.Obituary) bool) (s selection, err error) {
	client, err := h.client()
	if err != nil {
		return s, err
	}
	s.turns = map[string]rules.Turn{}
	s.version, err = client.Each(cmd.Context(), func(r *v1alpha1.NodeDisruption) {
		o, skipped := openRecord(r)
		if o == nil {
			s.Skipped = append(s.Skipped, skipped)
			return
		}
		if s.oldest.IsZero() || o.Start.Before(s.oldest) {
			s.oldest = o.Start
		}
		if turn, isTurn := rules.TurnOf(o); isTurn {
			s.turns[o.TraceID] = turn
		}
		if wanted(o) {
			s.Obituaries = append(s.Obituaries, *o)
		} else {
			s.LeftOut++
		}
	})
	slices.SortFunc(s.Obituaries, oldestFirst)
	h.warnOfSkipped(cmd, s.Skipped...)
	return s, explainRecords(err)
}

func (h *history) warnOfSkipped(cmd *cobra.Command, all ...string) {
	if isToldByReport(cmd, h.output) {
		return
	}
	for _, skipped := range all {
		warn(cmd.ErrOrStderr(), "skipped %s", skipped)
	}
}

// openRecord also returns the sentence for a record that cannot be read.
func openRecord(r *v1alpha1.NodeDisruption) (o *rules.Obituary, skipped string) {
	o, err := records.Read(r)
	if err != nil {
		return nil, fmt.Sprintf("the record %s: %v", r.Name, err)
	}
	return o, ""
}

// forPeople is false for the formats that give a record as it is stored.
func (h *history) forPeople() bool {
	return slices.Contains([]string{"text", "table", "html", "workloads"}, h.output)
}

// worthSaying is from which age the pods in an open record are likely to have changed.
const worthSaying = 10 * time.Second

// bringUpToDate counts the open records' waits on as far as somebody is shown to keep them, and says so where nobody is.
func (h *history) bringUpToDate(ctx context.Context, r *report.Report) {
	if !slices.ContainsFunc(r.Obituaries, func(o rules.Obituary) bool { return !o.Closed }) {
		return
	}
	u := h.upkeep(ctx)
	r.Current = map[string]bool{}
	for i := range r.Obituaries {
		o := &r.Obituaries[i]
		switch {
		case o.Closed:
		case !u.covers(o):
			r.Doubt = u.doubt
		case h.forPeople():
			if o.DrainWait != nil && u.until.Sub(o.AsOf) > worthSaying {
				r.Doubt = cmp.Or(r.Doubt, "The list of pods that a drain waits for can be a minute or two old.")
			}
			u.extend(o)
			r.Current[o.TraceID] = true
		}
	}
}

// makeCurrent also warns of a doubt that the format has no place for.
func (h *history) makeCurrent(cmd *cobra.Command, r *report.Report) {
	h.bringUpToDate(cmd.Context(), r)
	if r.Doubt != "" && !h.forPeople() {
		warn(cmd.ErrOrStderr(), "%s", r.Doubt)
	}
}

func explainRecords(err error) error {
	switch {
	case err == nil:
		return nil
	case apierrors.IsNotFound(err):
		return errors.New("this cluster keeps no history: the NodeDisruption CRD is not installed. Install nodeobit's chart, " +
			"or give `nodeobit audit` your logs")
	case apierrors.IsForbidden(err):
		return errMayNotRead
	}
	return fmt.Errorf("reading the records: %w", err)
}
