package lifecycle

import "time"

// This file keeps what held a pod in the record, after someone has taken it off the pod.

// Former is what a pod had before a change, and when the change was seen.
type Former struct {
	Finalizers      string    `json:"finalizers,omitempty"`
	FinalizersUntil time.Time `json:"finalizersUntil,omitzero"`
	labels          string
	labelsUntil     millis
}

// IsZero reports whether there is nothing to store. Labels are never stored.
func (f Former) IsZero() bool { return f.Finalizers == "" }

func (f Former) merge(o Former) Former {
	if o.FinalizersUntil.After(f.FinalizersUntil) {
		f.Finalizers, f.FinalizersUntil = o.Finalizers, o.FinalizersUntil
	}
	if o.labelsUntil > f.labelsUntil {
		f.labels, f.labelsUntil = o.labels, o.labelsUntil
	}
	return f
}

// remember keeps what an older state had and this one lacks.
func (p *Pod) remember(older *Pod) {
	p.rememberProtection(older)
	stopped := !older.Stopped().IsZero()
	// A finalizer holds nothing before the deletion, or after the pod's end.
	if stopped && older.Left().IsZero() && older.Finalizers != "" && p.Finalizers == "" && p.Former.Finalizers == "" {
		p.Former.Finalizers, p.Former.FinalizersUntil = older.Finalizers, p.Seen
	}
	switch {
	case older.Labels == p.Labels, older.Labels == "": // a stored record has no labels
	case stopped: // budgets count until then
		p.Labels = older.Labels
	case toMillis(older.Seen) >= p.Former.labelsUntil:
		p.Former.labels, p.Former.labelsUntil = older.Labels, toMillis(p.changedBy(older))
	}
}

func (p *Pod) rememberProtection(older *Pod) {
	switch {
	case p.DoNotDisrupt:
	case !older.DoNotDisrupt:
		p.DoNotDisruptUntil = Latest(p.DoNotDisruptUntil, older.DoNotDisruptUntil)
	case p.DoNotDisruptUntil.Before(older.Seen):
		p.DoNotDisruptUntil = Earliest(older.DoNotDisruptUntil, p.changedBy(older))
	}
}

// addHeardProtection believes an Event about the annotation, but only for its own time if a later state lacks it.
func (p *Pod) addHeardProtection(heard *Pod) {
	switch {
	case p.DoNotDisrupt || !heard.DoNotDisrupt:
	case p.Seen.After(heard.AliveUntil):
		p.DoNotDisruptUntil = Latest(p.DoNotDisruptUntil, heard.AliveUntil)
	default:
		p.DoNotDisrupt = true
	}
}

// changedBy dates a change since the older state. If the pod was stopped in between too, nothing shows
// that it was still held then.
func (p *Pod) changedBy(older *Pod) time.Time {
	if older.Stopped().IsZero() {
		return Earliest(p.Seen, p.Stopped())
	}
	return p.Seen
}

// DoNotDisruptAt reports whether Karpenter's annotation protected the pod at that time.
func (p *Pod) DoNotDisruptAt(at time.Time) bool {
	if p.DoNotDisruptUntil.IsZero() {
		return p.DoNotDisrupt
	}
	return at.Before(p.DoNotDisruptUntil)
}

// FinalizersAt returns the pod's finalizers at that time.
func (p *Pod) FinalizersAt(at time.Time) string {
	if at.Before(p.Former.FinalizersUntil) {
		return p.Former.Finalizers
	}
	return p.Finalizers
}
