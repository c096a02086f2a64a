package derive

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// usualSteps is how many a disruption has beside its evictions.
const usualSteps = 5

type stepList struct {
	*lifecycle.Disruption
	steps []lifecycle.Step
}

func addSteps(d *draft) {
	l := stepList{Disruption: d.Disruption, steps: make([]lifecycle.Step, 0, usualSteps+len(d.Pods))}
	l.addMarkAndTaint()
	l.addDrain()
	l.addTerminate()
	l.addReadiness()
	l.addLease()
	order := lifecycle.StepNames()
	slices.SortStableFunc(l.steps, func(a, b lifecycle.Step) int {
		// Symptoms can alternate, and precede the terminate call, so those share a rank.
		rank := func(s lifecycle.Step) int {
			if s.IsSymptom() {
				s.Name = lifecycle.StepTerminate
			}
			return slices.Index(order, s.Name)
		}
		return cmp.Or(cmp.Compare(rank(a), rank(b)), a.Start.Compare(b.Start))
	})
	d.Steps = l.steps
}

// add appends the step from one fact to another, which is zero while the step is open.
func (l *stepList) add(name lifecycle.StepName, from, to lifecycle.Fact) *lifecycle.Step {
	if from.At.IsZero() {
		return &lifecycle.Step{}
	}
	step := lifecycle.Step{Name: name, Start: from.At, End: to.At, Open: to.At.IsZero(), Inferred: from.Inferred || to.Inferred}
	if step.Open {
		step.End = l.AsOf
		if l.Closed { // a closed disruption must read the same whenever it is derived
			step.End = lifecycle.Latest(l.End, l.Facts[len(l.Facts)-1].At)
		}
	}
	step.End = lifecycle.Latest(step.Start, step.End)
	l.steps = append(l.steps, step)
	return &l.steps[len(l.steps)-1]
}

func moment(t time.Time) lifecycle.Fact { return lifecycle.Fact{At: t} }

// outcome is the fact that gave the outcome.
func (l *stepList) outcome() lifecycle.Fact {
	gone := l.Facts.First(lifecycle.NodeGone, lifecycle.ClaimGone)
	return lifecycle.Fact{At: l.End, Inferred: l.Outcome == lifecycle.OutcomeTerminated && gone.Inferred}
}

func (l *stepList) addMarkAndTaint() {
	taint := l.Facts.First(lifecycle.Tainted, lifecycle.Chosen)
	switch l.Cause {
	case lifecycle.CauseDrifted:
		l.addMark(lifecycle.StepMarkDrifted, lifecycle.Drifted, taint)
	case lifecycle.CauseUnderutilized, lifecycle.CauseEmpty:
		l.addMark(lifecycle.StepMarkConsolidatable, lifecycle.Consolidatable, taint)
	}
	end := l.outcome()
	if next := lifecycle.Earliest(l.Drain.Start, l.Terminated().At); !next.IsZero() {
		end = moment(next)
	}
	l.add(lifecycle.StepTaint, taint, end)
}

func (l *stepList) addMark(name lifecycle.StepName, kind lifecycle.FactKind, taint lifecycle.Fact) {
	mark, end := markOf(l.Disruption, kind), l.Start
	if mark.At.After(end) { // the start is known only to the second
		end = cmp.Or(taint.At, mark.At)
	}
	l.add(name, mark, moment(end))
}

func (l *stepList) addDrain() {
	if !l.Drain.Start.IsZero() {
		unproven := !l.Drain.End.IsZero() && !l.Coverage.Pods && !l.Facts.Has(lifecycle.DrainFinished)
		l.add(lifecycle.StepDrain, moment(l.Drain.Start), lifecycle.Fact{At: l.Drain.End, Inferred: unproven})
		awaits := l.Awaits()
		for i := range l.Pods {
			p := &l.Pods[i]
			stopped := p.Stopped()
			early := stopped.Before(l.Drain.Start.Add(-lifecycle.Tolerance))
			late := !l.Drain.End.IsZero() && stopped.After(l.Drain.End)
			if p.Evicted.IsZero() && (!awaits(p) || p.Role == lifecycle.RoleKeeper) || early || late {
				continue
			}
			end := lifecycle.Fact{At: p.Left(), Inferred: p.Finished.IsZero()}
			if end.At.IsZero() && !p.Watched { // nothing would have told of its end
				end.At = lifecycle.Latest(stopped, p.AliveUntil)
			}
			l.add(lifecycle.StepEvict, moment(lifecycle.Latest(stopped, l.Drain.Start)), end).Pod = p.Key()
		}
	}
	l.add(lifecycle.StepDetachVolumes, moment(l.Detach.Start), moment(l.Detach.End))
}

func (l *stepList) addTerminate() {
	end := l.Facts.First(lifecycle.ClaimGone)
	if end.Kind == "" && (!l.Coverage.Claim || !l.Coverage.Watched) {
		end = l.outcome()
	}
	l.add(lifecycle.StepTerminate, l.Terminated(), end)
}

func (l *stepList) addReadiness() {
	var current lifecycle.Fact
	finish := func(end lifecycle.Fact) {
		switch current.Kind {
		case lifecycle.NotReady:
			l.add(lifecycle.StepNotReady, current, end)
		case lifecycle.Unknown:
			l.add(lifecycle.StepUnknown, current, end)
		}
	}
	isJoining := bornNotReady(l.Disruption)
	for _, f := range l.Facts {
		isReadiness := f.Kind == lifecycle.Ready || f.Kind == lifecycle.NotReady || f.Kind == lifecycle.Unknown
		// Some Events only say that the node is down, which is no news of one that is Unknown.
		isVague := f.Kind == lifecycle.NotReady && f.Inferred && f.Source.Kind == lifecycle.FromEvent && current.Kind == lifecycle.Unknown
		if isReadiness && !isVague && f.Kind != current.Kind && !isJoining(f) && (l.End.IsZero() || !f.At.After(l.End)) {
			finish(f)
			current = f
		}
	}
	finish(l.outcome())
}

func (l *stepList) addLease() {
	nodeGone := l.Facts.First(lifecycle.NodeGone)
	if !l.Coverage.Lease && !l.Facts.Has(lifecycle.LeaseGone, lifecycle.LeaseOwnerless) {
		return
	}
	// An old kubelet makes its Lease again after it was collected.
	var gone lifecycle.Fact
	for _, f := range l.Facts {
		if f.Kind == lifecycle.LeaseGone {
			gone = f
		} else if f.Kind == lifecycle.LeaseOwnerless && !f.Off && f.At.After(gone.At) {
			gone = lifecycle.Fact{}
		}
	}
	l.add(lifecycle.StepLeaseGC, nodeGone, gone)
}
