package format

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/collect"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/frame"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/stamp"
	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

var traceID = regexp.MustCompile(`^[0-9a-f]{32}$`)

// ownLog reads what nodeobit writes beside its obituaries: the other lines of its log, and a team's WorkloadDisruptions.
// They matter when the obituary is missing, as it is while a disruption lasts.
type ownLog struct {
	*collect.File
	isOurs bool
}

func newOwnLog(file *collect.File) frame.Format {
	f := &ownLog{File: file}
	return frame.Format{Entry: f.read, Pairs: f.readLine}
}

func (f *ownLog) read(entry frame.Entry, from frame.Origin) error {
	if f.Sketch == nil || !entry.Has("traceID") || entry.Text("kind") != "WorkloadDisruption" {
		return f.readLine(entry, from)
	}
	d := sketchOf(entry)
	d.Planned, d.Start = entry.Text("planned") == "true", f.Instant(stamp.Parse([]byte(entry.Text("start"))))
	d.AsOf = lifecycle.Latest(d.Start, f.Instant(stamp.Parse([]byte(entry.Text("asOf")))))
	return f.emit(d)
}

func (f *ownLog) readLine(entry frame.Entry, from frame.Origin) error {
	if f.Sketch == nil || !entry.Has("msg") || !hasCapitalLevel(entry) {
		return frame.ErrOtherFormat
	}
	message := entry.Text("msg")
	isStep := entry.Has("step") && (message == "step began" || message == "step ended")
	tells := entry.Has("traceID") && (isStep || message == "disruption closed")
	f.isOurs = f.isOurs || tells || entry.Has("sendsTraces") || message == "took the lead" ||
		strings.HasPrefix(message, "action ") && entry.Has("action") && entry.Has("what")
	if !f.isOurs {
		return frame.ErrOtherFormat
	}
	at := f.Instant(entry.Stamp().Within(from.Stamp))
	d := sketchOf(entry)
	name := lifecycle.StepName(entry.Text("step"))
	if !tells || d.Node == "" || isStep && !slices.Contains(lifecycle.StepNames(), name) {
		f.Saw(at)
		return nil
	}
	d.Start, d.AsOf = at, at
	if !isStep {
		d.Outcome, d.End, d.Planned = outcomeNamed(entry.Text("outcome")), at, d.Cause.Planned()
	} else {
		took, _ := time.ParseDuration(entry.Text("took")) // only an end has it
		step := lifecycle.Step{Name: name, Start: at.Add(-max(took, 0)), End: at, Open: message == "step began", Pod: entry.Text("pod")}
		d.Steps = []lifecycle.Step{step}
		if !step.IsMark() {
			d.Start = step.Start
		}
	}
	f.MarkUsable()
	return f.emit(d)
}

// hasCapitalLevel tells slog's and Karpenter's INFO from the info of logrus and zerolog.
func hasCapitalLevel(entry frame.Entry) bool {
	level := loosejson.Text(entry.Get("level"))
	return len(level) > 1 && level[1] >= 'A' && level[1] <= 'Z'
}

// sketchOf takes only a cause that is one of ours, since a cause is never redacted.
func sketchOf(entry frame.Entry) (d lifecycle.Disruption) {
	d.Node, d.TraceID = entry.Text("node"), entry.Text("traceID")
	if cause := lifecycle.Cause(entry.Text("cause")); slices.Contains(lifecycle.Causes(), cause) {
		d.Cause = cause
	}
	return d
}

func outcomeNamed(name string) lifecycle.Outcome {
	switch outcome := lifecycle.Outcome(name); outcome {
	case lifecycle.OutcomeTerminated, lifecycle.OutcomeCancelled, lifecycle.OutcomeRecovered, lifecycle.OutcomeDrained:
		return outcome
	}
	return ""
}

func (f *ownLog) emit(d lifecycle.Disruption) error {
	switch {
	case d.AsOf.IsZero():
		return skip.ErrNoTime
	case d.Node == "" || !traceID.MatchString(d.TraceID):
		return errNoTrace
	}
	f.Vouch(d.AsOf, func() { f.Sketch(d) })
	return nil
}

var errNoTrace = errors.New("a line or an object of nodeobit's that has lost its node or its trace ID")
