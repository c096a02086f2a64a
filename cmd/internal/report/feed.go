package report

import (
	"io"
	"strconv"
	"strings"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/rules"
)

// Feed writes the rows of a table that has no end. Its columns widen as they must.
type Feed struct {
	to     io.Writer
	widths []int
}

// NewFeed returns a feed, whose heading comes with its first row.
func NewFeed(w io.Writer) *Feed { return &Feed{to: w} }

// Say writes a sentence between the rows.
func (f *Feed) Say(sentence string) error {
	p := newPage(f.to)
	p.put(yellow, sentence).end() // on one line, for grep
	return p.Flush()
}

// Write writes one row. An open disruption that is not current was last seen at its AsOf.
func (f *Feed) Write(o *rules.Obituary, current bool) error {
	lastSeen := Report{Current: map[string]bool{o.TraceID: current}}.lastSeen(o)
	p, first := newPage(f.to), f.widths == nil
	if first {
		f.widths = []int{0, 20, len("spot-interruption"), len("in-progress"), 28, 1}
	}
	cells := []cell{
		{faint, stamp(o.Start)}, {bold, o.Name()}, {normal, string(o.Cause)}, {normal, string(o.Outcome)}, findingsCell(o),
		{normal, joinSet("; ", notLost(o), whyCancelled(o), waitingOn(o), comeback(o), lastSeenAt(lastSeen))},
	}
	for i, c := range cells {
		f.widths[i] = max(f.widths[i], min(columnsOf(c.text), widestColumn))
	}
	if first {
		p.gridLine(f.widths,
			[]cell{{faint, "BEGAN (UTC)"}, {faint, "NODE"}, {faint, "CAUSE"}, {faint, "OUTCOME"}, {faint, "FINDINGS"}, {faint, "WAITING"}})
	}
	p.gridLine(f.widths, cells)
	return p.Flush()
}

// Gist is the part of a row of the [Feed] that the clock does not move.
func Gist(o *rules.Obituary) string {
	step, _ := o.Waiting()
	gist := []string{string(o.Cause), string(o.Outcome), string(step.Name), string(o.Worst()), strconv.Itoa(len(o.Findings)), comeback(o)}
	if o.DrainWait != nil {
		for _, b := range o.DrainWait.Blockers {
			gist = append(gist, b.Pod.Namespace, b.Pod.Name, string(b.Reason))
		}
	}
	return strings.Join(gist, " ")
}

// comeback says how the displaced workloads stand, once none is awaited any more or while any is down.
func comeback(o *rules.Obituary) string {
	var down, missing []string
	awaited := o.DrainWait != nil
	for i := range o.Impact {
		switch impact := &o.Impact[i]; {
		case impact.Followed() && impact.IsDown():
			down = append(down, impact.Key())
		case impact.Followed():
			awaited = true
		case !impact.Recovered:
			missing = append(missing, impact.Key())
		}
	}
	switch {
	case len(down) > 0:
		return "down: " + phrase.SomeOf(down)
	case awaited || len(o.Impact) == 0:
		return ""
	case len(missing) > 0:
		return "not seen to be back: " + phrase.SomeOf(missing)
	}
	return "its workloads are back"
}
