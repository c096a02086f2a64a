package lifecycle

import (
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
	case StepNotReady, StepUnknown, StepLaunch, StepRegister, StepInitialize:
		return HealthController
	case StepLeaseGC:
		return LeaseController
	}
	return DisruptionController
}

// Step is one part of a disruption.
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

// IsMark reports whether the step Precedes the disruption, possibly by days.
func (s Step) IsMark() bool { return s.Name == StepMarkConsolidatable || s.Name == StepMarkDrifted }

// IsSymptom reports whether the step is one that alerts fire on.
func (s Step) IsSymptom() bool { return s.Name == StepNotReady || s.Name == StepUnknown }

// longestMark is how much of a mark is shown. A whole one, days long, would flatten the other steps.
const longestMark = 30 * time.Second

// Extent returns the period that the steps are shown in, which clips an old mark.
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
