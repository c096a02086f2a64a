package tracker

import (
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/derive"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// watch knows when the cluster was watched.
type watch struct {
	derive.Watch
	// last is the latest renewal, and other the latest of any other node.
	last, other heard
}

type heard struct {
	node string
	at   time.Time
}

func newWatch() watch {
	return watch{Watch: derive.Watch{Lists: map[lifecycle.Object]period.Period{}, Restored: map[string]*derive.Restored{}}}
}

// hear notes the arrival of a node's renewal. A node that has missed one of its own is no company: it may be dead.
func (w *watch) hear(node string, renewal *lifecycle.Renewal, at time.Time) {
	w.Heard.Add(period.Of(at, at), period.MissedRenewal)
	if node != w.last.node {
		w.other = w.last
	}
	w.last = heard{node, at}
	if overdueAfter := renewal.Patience() / 2; at.Sub(w.other.at).Abs() <= overdueAfter {
		w.Together.Add(period.Of(at, at), period.MissedRenewal)
	}
}

// relisted says that the watch of Leases broke after the last renewal before that time.
func (w *watch) relisted(began time.Time) {
	if i := w.Heard.After(began) - 1; i >= 0 {
		w.Together.Add(period.Of(w.Heard[i].Until, w.Heard[i].Until), 0)
	}
}

// missed reports whether a gap touches that time. With no kind, a gap in any counts.
func (w *watch) missed(of lifecycle.Object, during period.Period) bool {
	return slices.ContainsFunc(w.Gaps, func(g derive.Gap) bool { return (of == "" || g.Of == of) && g.Overlaps(during) })
}

// watchedUntil is when the latest gap in that kind began.
func (w *watch) watchedUntil(of lifecycle.Object) (until time.Time) {
	for _, g := range w.Gaps {
		if g.Of == of {
			until = lifecycle.Latest(until, g.From)
		}
	}
	return until
}

// seenBy is the time that stored state counts as seen at: before the last list, so that the list decides.
func (w *watch) seenBy(of lifecycle.Object, stored time.Time) time.Time {
	if list, ok := w.Lists[of]; ok && !stored.Before(list.From) {
		return list.From.Add(-time.Millisecond)
	}
	return stored
}

// wants leaves out the stored samples of a level that this process took itself. Two observers' clocks would
// shuffle them into changes that never happened.
func (w *watch) wants(f *lifecycle.Fact, of lifecycle.Object) bool {
	_, listed := w.Lists[of]
	return f.Kind != lifecycle.Unobserved && (f.Level() == "" || !listed || w.missed(of, period.Of(f.At, f.At)))
}

func (w *watch) forgetBefore(at time.Time) {
	w.Heard.ForgetBefore(at)
	w.Together.ForgetBefore(at)
	// The gap before the start stays, for a record that is found late.
	w.Gaps = slices.DeleteFunc(w.Gaps, func(g derive.Gap) bool { return !g.From.IsZero() && g.Until.Before(at) })
}
