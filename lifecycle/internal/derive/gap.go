package derive

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// mostGaps bounds the gaps of one disruption.
const mostGaps = 64

// markGaps adds the parts of the disruption that neither this process nor an earlier one watched.
func markGaps(d *draft) {
	l := d.life
	known := cmp.Or(l.in.Watch.Restored[d.TraceID], &Restored{})
	marks := slices.Clone(known.Gaps)
	// Other files can go on after a recording has ended.
	ended := l.watchedUntil(d.AsOf)
	if d.Coverage.Watched && ended.Before(cmp.Or(d.End, d.AsOf)) {
		marks = append(marks, lifecycle.Fact{Kind: lifecycle.Unobserved, At: ended, Until: cmp.Or(d.End, d.AsOf), Source: lifecycle.WatchedState})
	}
	for _, g := range l.in.Watch.Gaps {
		// What is only shown to have happened by the end of a gap may have begun at its start.
		from := lifecycle.Latest(cmp.Or(g.From, d.Start), known.WatchedUntil)
		over := !d.End.IsZero() && from.After(lifecycle.Latest(d.End, d.Facts[len(d.Facts)-1].At).Add(l.in.Options.Settle))
		if !over && (l.extent.end.IsZero() || from.Before(l.extent.end)) && !g.Until.Before(lifecycle.Latest(from, d.Start)) {
			marks = append(marks, lifecycle.Fact{Kind: lifecycle.Unobserved, At: from, Until: g.Until, Source: lifecycle.WatchedState})
		}
	}
	if len(marks) == 0 {
		return
	}
	marks.Sort()
	merged := marks[:1]
	for _, f := range marks[1:] {
		// Past the limit, the last one grows.
		last := &merged[len(merged)-1]
		if !f.At.After(last.Until.Add(lifecycle.Tolerance)) || len(merged) == mostGaps {
			last.Until = lifecycle.Latest(last.Until, f.Until)
		} else {
			merged = append(merged, f)
		}
	}
	d.infer(merged...)
}

// unobserved reports whether a gap overlaps that time, which may have no end.
func unobserved(d *lifecycle.Disruption, from, until time.Time) bool {
	return slices.ContainsFunc(d.Facts, func(f lifecycle.Fact) bool {
		return f.Kind == lifecycle.Unobserved && f.Until.After(from) && (until.IsZero() || f.At.Before(until))
	})
}

// vanishedSince reports whether the Node went in a gap that had begun by then. Nothing shows in what
// state it went.
func vanishedSince(d *lifecycle.Disruption, at time.Time) bool {
	gone := d.Facts.First(lifecycle.NodeGone)
	seenLeaving := d.Facts.First(lifecycle.NodeDeleted).Source.Kind == lifecycle.FromState
	return gone.Inferred && !seenLeaving && slices.ContainsFunc(d.Facts.All(lifecycle.Unobserved), func(f lifecycle.Fact) bool {
		return f.At.Before(at) && !f.Until.Before(gone.At)
	})
}
