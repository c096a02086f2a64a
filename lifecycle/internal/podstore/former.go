package podstore

import (
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// This file remembers what blocked a pod, after someone has taken it off the pod.

func mergeFormer(f, o lifecycle.Former) lifecycle.Former {
	if o.FinalizersUntil.After(f.FinalizersUntil) {
		f.Finalizers, f.FinalizersUntil = o.Finalizers, o.FinalizersUntil
	}
	if o.LabelsUntil.After(f.LabelsUntil) {
		f.Labels, f.LabelsUntil = o.Labels, o.LabelsUntil
	}
	return f
}

// remember keeps what an older state had and this one lacks.
func remember(p, older *lifecycle.Pod) {
	rememberProtection(p, older)
	stopped := !older.Stopped().IsZero()
	// A finalizer blocks nothing before the deletion, or after the pod's end.
	if stopped && older.Left().IsZero() && older.Finalizers != "" && p.Finalizers == "" && p.Former.Finalizers == "" {
		p.Former.Finalizers, p.Former.FinalizersUntil = older.Finalizers, p.Seen
	}
	switch {
	case older.Labels == p.Labels, older.Labels == "": // a stored record has no labels
	case stopped: // budgets count until then
		p.Labels = older.Labels
	case !older.Seen.Before(p.Former.LabelsUntil):
		p.Former.Labels, p.Former.LabelsUntil = older.Labels, changedBy(p, older).Truncate(time.Millisecond)
	}
}

func rememberProtection(p, older *lifecycle.Pod) {
	switch {
	case p.DoNotDisrupt:
	case !older.DoNotDisrupt:
		p.DoNotDisruptUntil = lifecycle.Latest(p.DoNotDisruptUntil, older.DoNotDisruptUntil)
	case p.DoNotDisruptUntil.Before(older.Seen):
		p.DoNotDisruptUntil = lifecycle.Earliest(older.DoNotDisruptUntil, changedBy(p, older))
	}
}

// addReportedProtection believes an Event about the annotation, but only for its own time if a later state lacks it.
func addReportedProtection(p, reported *lifecycle.Pod) {
	switch {
	case p.DoNotDisrupt || !reported.DoNotDisrupt:
	case p.Seen.After(reported.AliveUntil):
		p.DoNotDisruptUntil = lifecycle.Latest(p.DoNotDisruptUntil, reported.AliveUntil)
	default:
		p.DoNotDisrupt = true
	}
}

// changedBy dates a change since the older state. If the pod was stopped in between too, nothing shows
// that it was still blocked then.
func changedBy(p, older *lifecycle.Pod) time.Time {
	if older.Stopped().IsZero() {
		return lifecycle.Earliest(p.Seen, p.Stopped())
	}
	return p.Seen
}
