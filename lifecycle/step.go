package lifecycle

import (
	"cmp"
	"slices"
	"time"
)

// StepName is a step's name, and its span's.
type StepName string

// The steps, in their usual order.
const (
	StepMarkConsolidatable StepName = "mark consolidatable"
	StepMarkDrifted        StepName = "mark drifted"
	StepTaint              StepName = "taint"
	StepDrain              StepName = "drain"
	StepEvict              StepName = "evict"
	StepDetachVolumes      StepName = "detach volumes"
	StepTerminate          StepName = "terminate"
	StepNotReady           StepName = "NotReady"
	StepUnknown            StepName = "Unknown"
	StepLeaseGC            StepName = "lease GC"
)

// StepNames lists the steps in their usual order.
func StepNames() []StepName {
	return []StepName{StepMarkConsolidatable, StepMarkDrifted, StepTaint, StepDrain, StepEvict,
		StepDetachVolumes, StepTerminate, StepNotReady, StepUnknown, StepLeaseGC}
}

// Controller names the controller that owns a step. It is the step's instrumentation scope.
type Controller string

// The controllers.
const (
	DisruptionController  Controller = "nodeobit.dev/disruption"
	DrainController       Controller = "nodeobit.dev/drain"
	TerminationController Controller = "nodeobit.dev/termination"
	HealthController      Controller = "nodeobit.dev/health"
	LeaseController       Controller = "nodeobit.dev/lease"
)

// Controllers lists the controllers.
func Controllers() []Controller {
	return []Controller{DisruptionController, DrainController, TerminationController, HealthController, LeaseController}
}

// Owner is the step's controller. The disruption as a whole, the empty name, has one too.
func (n StepName) Owner() Controller {
	switch n {
	case StepDrain, StepEvict, StepDetachVolumes:
		return DrainController
	case StepTerminate:
		return TerminationController
	case StepNotReady, StepUnknown:
		return HealthController
	case StepLeaseGC:
		return LeaseController
	}
	return DisruptionController
}

// Step is one stretch of a disruption.
type Step struct {
	Name  StepName  `json:"name"`
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	// Open is true if the step had not ended when it was last looked at, which End then is.
	Open bool `json:"open,omitempty"`
	// Inferred is true if either time is only a bound.
	Inferred bool `json:"inferred,omitempty"`
	// Pod is the "namespace/name" that an evict step is about.
	Pod string `json:"pod,omitempty"`
}

// IsMark reports whether the step precedes the disruption, possibly by days.
func (s Step) IsMark() bool { return s.Name == StepMarkConsolidatable || s.Name == StepMarkDrifted }

// IsSymptom reports whether the step is one that alerts fire on.
func (s Step) IsSymptom() bool { return s.Name == StepNotReady || s.Name == StepUnknown }

// longestMark is how much of a mark is shown. A whole one, days long, would flatten the other steps.
const longestMark = 30 * time.Second

// Extent returns the stretch that the steps are shown in, which clips an old mark.
func (d *Disruption) Extent() (from, to time.Time) {
	from, to = d.Start, Latest(d.Start, d.End)
	if d.End.IsZero() {
		to = Latest(to, d.AsOf)
	}
	for _, s := range d.Steps {
		if s.IsMark() {
			s.Start = Latest(s.Start, d.Start.Add(-longestMark))
		}
		if s.Start.Before(from) {
			from = s.Start
		}
		to = Latest(to, s.End)
	}
	return from, to
}

// Waiting returns the step that an open disruption is waiting on, if any.
func (d *Disruption) Waiting() (Step, bool) {
	i := slices.IndexFunc(d.Steps, func(s Step) bool { return s.Open && s.Name != StepEvict })
	if i < 0 || d.Closed {
		return Step{}, false
	}
	return d.Steps[i], true
}

type stepList struct {
	*Disruption
	steps []Step
}

func stepsOf(d *Disruption) []Step {
	l := stepList{Disruption: d, steps: []Step{}}
	l.addMarkAndTaint()
	l.addDrain()
	l.addTerminate()
	l.addReadiness()
	l.addLease()
	order := StepNames()
	slices.SortStableFunc(l.steps, func(a, b Step) int {
		// Symptoms can alternate, and precede the terminate call, so those share a rank.
		rank := func(s Step) int {
			if s.IsSymptom() {
				s.Name = StepTerminate
			}
			return slices.Index(order, s.Name)
		}
		return cmp.Or(cmp.Compare(rank(a), rank(b)), a.Start.Compare(b.Start))
	})
	return l.steps
}

// add appends the step from one fact to another, which is zero while the step is open.
func (l *stepList) add(name StepName, from, to Fact) *Step {
	if from.At.IsZero() {
		return &Step{}
	}
	step := Step{Name: name, Start: from.At, End: to.At, Open: to.At.IsZero(), Inferred: from.Inferred || to.Inferred}
	if step.Open {
		step.End = l.AsOf
		if l.Closed { // a closed disruption must read the same whenever it is derived
			step.End = Latest(l.End, l.Facts[len(l.Facts)-1].At)
		}
	}
	step.End = Latest(step.Start, step.End)
	l.steps = append(l.steps, step)
	return &l.steps[len(l.steps)-1]
}

func moment(t time.Time) Fact { return Fact{At: t} }

// ending is the fact that gave the outcome.
func (l *stepList) ending() Fact {
	return Fact{At: l.End, Inferred: l.Outcome == OutcomeTerminated && l.Facts.First(NodeGone, ClaimGone).Inferred}
}

func (l *stepList) addMarkAndTaint() {
	taint := l.Facts.First(Tainted, Chosen)
	switch l.Cause {
	case CauseDrifted:
		l.add(StepMarkDrifted, l.mark(Drifted), moment(l.Start))
	case CauseUnderutilized, CauseEmpty:
		l.add(StepMarkConsolidatable, l.mark(Consolidatable), moment(l.Start))
	}
	end := l.ending()
	if next := Earliest(l.Drain.Start, l.Terminated().At); !next.IsZero() {
		end = moment(next)
	}
	l.add(StepTaint, taint, end)
}

func (l *stepList) addDrain() {
	if !l.Drain.Start.IsZero() {
		unproven := !l.Drain.End.IsZero() && !l.Coverage.Pods && !l.Facts.Has(DrainFinished)
		l.add(StepDrain, moment(l.Drain.Start), Fact{At: l.Drain.End, Inferred: unproven})
		awaits := l.awaits()
		for _, p := range l.Pods {
			stopped := p.Stopped()
			late := !l.Drain.End.IsZero() && stopped.After(l.Drain.End)
			if p.Evicted.IsZero() && !awaits(&p) || stopped.Before(l.Drain.Start.Add(-Tolerance)) || late {
				continue
			}
			end := Fact{At: p.Left(), Inferred: p.Finished.IsZero()}
			if end.At.IsZero() && !p.Watched { // nothing would have told of its end
				end.At = Latest(stopped, p.AliveUntil)
			}
			l.add(StepEvict, moment(Latest(stopped, l.Drain.Start)), end).Pod = p.Key()
		}
	}
	l.add(StepDetachVolumes, moment(l.Detach.Start), moment(l.Detach.End))
}

func (l *stepList) addTerminate() {
	end := l.Facts.First(ClaimGone)
	if end.Kind == "" && (!l.Coverage.Claim || !l.Coverage.Watched) {
		end = l.ending()
	}
	l.add(StepTerminate, l.Terminated(), end)
}

func (l *stepList) addReadiness() {
	var current Fact
	finish := func(end Fact) {
		switch current.Kind {
		case NotReady:
			l.add(StepNotReady, current, end)
		case Unknown:
			l.add(StepUnknown, current, end)
		}
	}
	isJoining := l.joining()
	for _, f := range l.Facts {
		isReadiness := f.Kind == Ready || f.Kind == NotReady || f.Kind == Unknown
		if isReadiness && f.Kind != current.Kind && !isJoining(f) && (l.End.IsZero() || !f.At.After(l.End)) {
			finish(f)
			current = f
		}
	}
	finish(l.ending())
}

func (l *stepList) addLease() {
	nodeGone := l.Facts.First(NodeGone)
	if !l.Coverage.Lease && !l.Facts.Has(LeaseGone, LeaseOwnerless) {
		return
	}
	// An old kubelet makes its Lease again after it was collected.
	var gone Fact
	for _, f := range l.Facts {
		if f.Kind == LeaseGone {
			gone = f
		} else if f.Kind == LeaseOwnerless && !f.Off && f.At.After(gone.At) {
			gone = Fact{}
		}
	}
	l.add(StepLeaseGC, nodeGone, gone)
}
