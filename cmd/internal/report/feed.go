package report

import (
	"io"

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
	p.paragraph(normal, "", yellow, sentence)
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
		{normal, joinSet("; ", notLost(o), waitingOn(o), lastSeenAt(lastSeen))},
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
