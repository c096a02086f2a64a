package rules

import (
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
)

// Symptoms is the verdict on NotReady, Unknown and DaemonSet pods that are Failed or Pending.
type Symptoms struct {
	// Expected is the verdict as of the disruption's AsOf.
	Expected bool `json:"expected"`
	// From and Until bound the time in which they are expected; zero if they never were.
	From  time.Time `json:"from,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// Reason says why they are or were expected, or why not.
	Reason string `json:"reason"`
}

// Covers reports whether the whole of a NotReady or Unknown step was expected.
func (s Symptoms) Covers(step lifecycle.Step) bool {
	return !s.From.IsZero() && !step.End.After(s.Until) && step.End.After(s.From.Add(-lifecycle.Tolerance))
}

func symptomsOf(d *lifecycle.Disruption, settings Settings) Symptoms {
	switch {
	case d.FailedFirst && len(d.Outages) == 1 && d.Outages[0].WasFalse():
		return Symptoms{Reason: "the node read as Unknown for a while, but its Lease does not show that the kubelet was silent"}
	case d.FailedFirst:
		return Symptoms{Reason: "the node failed before anyone began to remove it"}
	case !d.Planned:
		return Symptoms{Reason: "nothing shows that the disruption was planned"}
	}
	s, latest := readyToGo(d)
	if s.From.IsZero() {
		return s
	}
	outage, wentDown := d.OutageAt(s.From)
	if wentDown {
		latest = outage.Start
	}
	s.Until = latest.Add(settings.Overstay)
	if s.Until.Before(lifecycle.Earliest(d.End, d.AsOf)) {
		s.Reason = "the node took too long to go: it was still there " + phrase.Span(settings.Overstay) + " later"
	}
	ends := []time.Time{s.Until, d.Superseded, d.End}
	if d.Outcome == lifecycle.OutcomeTerminated && !d.End.After(s.Until) { // it went in time, and its pods outlive it
		ends = []time.Time{d.End.Add(settings.Linger), d.Superseded}
	}
	s.Until = lifecycle.Earliest(append(ends, outage.End)...)
	// From is another machine's clock, and the symptom follows it by 2 seconds: it must not be waited for.
	s.Expected = d.AsOf.Before(s.Until)
	return s
}

// readyToGo finds the drain's end or the terminate call that came before the node went down, and the
// later of the two.
func readyToGo(d *lifecycle.Disruption) (s Symptoms, latest time.Time) {
	s.Reason = "the node is not drained yet"
	if _, wentDown := d.OutageAt(d.Drain.End); wentDown {
		s.Reason = "the node went down, and nothing shows that its drain had finished"
	} else if !d.SilentBy.IsZero() {
		s.Reason = "the kubelet went silent, and nothing shows that the drain had finished"
	}
	consider := func(at time.Time, reason string) {
		outage, wentDown := d.OutageAt(at)
		if !wentDown && !d.SilentBy.IsZero() { // it is about to be called Unknown
			outage, wentDown = lifecycle.Outage{Start: d.SilentBy}, true
		}
		if at.IsZero() || wentDown && !cameBefore(d, at, outage) {
			return
		}
		s.From, s.Reason, latest = lifecycle.Earliest(s.From, at), reason, lifecycle.Latest(latest, at)
	}
	consider(d.Terminated().At, "the terminate call came before the node went down")
	if d.Drain.Finished {
		const drained = "the drain finished before the node went down"
		consider(d.Drain.End, drained)
		if s.From.IsZero() {
			consider(d.Emptied(), drained)
		}
	}
	return s, latest
}

// cameBefore gives the benefit of differing clocks, unless it was the outage that emptied the node.
func cameBefore(d *lifecycle.Disruption, at time.Time, outage lifecycle.Outage) bool {
	down := outage.DownBy()
	if at.After(down.Add(lifecycle.Tolerance)) {
		return false
	}
	return at.Before(down.Add(-lifecycle.Tolerance)) || !slices.ContainsFunc(d.Awaited(), func(p *lifecycle.Pod) bool {
		return p.Role == lifecycle.RoleWorkload && (!p.Killed.At.IsZero() || p.AliveUntil.After(down))
	})
}
