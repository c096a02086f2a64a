package lifecycle

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// vigil is when a process that watches did not, and what others saw meanwhile.
type vigil struct {
	// lists holds the last complete list of each kind, from its start to its end.
	lists map[Object]stretch
	gaps  []gap
	// accounts holds, by trace ID, what is known of the disruptions that came from a record.
	accounts map[string]account
}

type gap struct {
	of Object
	stretch
}

// account says that another process watched a disruption until then, but for its own gaps.
type account struct {
	machine Machine
	until   time.Time
	gaps    Facts
}

// Unobserved says that the changes of one kind were missed for a time, from the zero time for a process
// that has just started. Every disruption that this touches gets an [Unobserved] fact.
func (t *Tracker) Unobserved(of Object, from, until time.Time) {
	t.vigil.gaps = append(t.vigil.gaps, gap{of, stretch{from.UTC().Truncate(time.Millisecond), until.UTC().Truncate(time.Millisecond)}})
}

// missed reports whether a gap touches that stretch. With no kind, a gap in any counts.
func (v *vigil) missed(of Object, from, until time.Time) bool {
	return slices.ContainsFunc(v.gaps, func(g gap) bool {
		return (of == "" || g.of == of) && !g.until.Before(from) && !g.from.After(until)
	})
}

// watchedUntil is when the latest gap in that kind began.
func (v *vigil) watchedUntil(of Object) (until time.Time) {
	for _, g := range v.gaps {
		if g.of == of {
			until = Latest(until, g.from)
		}
	}
	return until
}

// markGaps adds the stretches of the disruption that neither this process nor an earlier one watched.
func (l *life) markGaps(d *Disruption, traceID string) {
	t := l.tracker
	known := t.vigil.accounts[traceID]
	marks := slices.Clone(known.gaps)
	// Other files can go on after a recording has ended.
	if ended := l.watchedUntil(d.AsOf); d.Coverage.Watched && ended.Before(cmp.Or(d.End, d.AsOf)) {
		marks = append(marks, Fact{Kind: Unobserved, At: ended, Until: cmp.Or(d.End, d.AsOf), Source: watchedState})
	}
	for _, g := range t.vigil.gaps {
		// What is only shown to have happened by the end of a gap may have begun at its start.
		from := Latest(cmp.Or(g.from, d.Start), known.until)
		over := !d.End.IsZero() && from.After(Latest(d.End, d.Facts[len(d.Facts)-1].At).Add(t.options.Settle))
		if !over && (l.extent.end.IsZero() || from.Before(l.extent.end)) && !g.until.Before(Latest(from, d.Start)) {
			marks = append(marks, Fact{Kind: Unobserved, At: from, Until: g.until, Source: watchedState})
		}
	}
	if len(marks) == 0 {
		return
	}
	sortFacts(marks)
	merged := marks[:1]
	for _, f := range marks[1:] {
		// Past the limit, the last one grows.
		if last := &merged[len(merged)-1]; !f.At.After(last.Until.Add(Tolerance)) || len(merged) == maxRepeats {
			last.Until = Latest(last.Until, f.Until)
		} else {
			merged = append(merged, f)
		}
	}
	d.Facts = append(d.Facts, merged...)
	sortFacts(d.Facts)
}

// unobserved reports whether a gap overlaps that stretch, which may have no end.
func (d *Disruption) unobserved(from, until time.Time) bool {
	return slices.ContainsFunc(d.Facts, func(f Fact) bool {
		return f.Kind == Unobserved && f.Until.After(from) && (until.IsZero() || f.At.Before(until))
	})
}

// vanishedSince reports whether the Node went in a gap that had begun by then. Nothing shows in what
// state it went.
func (d *Disruption) vanishedSince(at time.Time) bool {
	gone := d.Facts.First(NodeGone)
	seenLeaving := d.Facts.First(NodeDeleted).Source.Kind == FromState
	return gone.Inferred && !seenLeaving && slices.ContainsFunc(d.Facts.All(Unobserved), func(f Fact) bool {
		return f.At.Before(at) && !f.Until.Before(gone.At)
	})
}

func (t *Tracker) pruneAccounts(before time.Time, oldestOpen func(Machine) time.Time) {
	// The gap before the start stays, for a record that is found late.
	t.vigil.gaps = slices.DeleteFunc(t.vigil.gaps, func(g gap) bool { return !g.from.IsZero() && g.until.Before(before) })
	maps.DeleteFunc(t.vigil.accounts, func(traceID string, a account) bool {
		_, fresh := t.changed[a.machine]
		unused := !fresh && oldestOpen(a.machine).IsZero()
		if unused {
			delete(t.resumed, traceID)
		}
		return unused
	})
}
