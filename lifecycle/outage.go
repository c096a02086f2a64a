package lifecycle

import "time"

// FlapWindow is the time within which several outages of a node count as flapping.
const FlapWindow = 10 * time.Minute

// Outage is a time in which the node was not Ready.
type Outage struct {
	// Start is the first sign of it: a shutdown, NotReady or Unknown.
	Start time.Time `json:"start"`
	// End is when the node was Ready again.
	End      time.Time `json:"end,omitzero"`
	Shutdown time.Time `json:"shutdown,omitzero"`
	Unknown  time.Time `json:"unknown,omitzero"`
	// SilentBy is when the kubelet had surely stopped, which its Lease shows well before Unknown does.
	SilentBy time.Time `json:"silentBy,omitzero"`
	// SilenceUnproven is true if the Lease does not bear Unknown out: its renewals kept arriving, or none could.
	SilenceUnproven bool `json:"silenceUnproven,omitempty"`
}

// DownBy is when the node was surely down.
func (o Outage) DownBy() time.Time { return Earliest(o.Start, o.SilentBy) }

// WasFalse reports whether the node was only called Unknown for a while, and was never shown to be silent.
func (o Outage) WasFalse() bool {
	return o.SilenceUnproven && o.Start.Equal(o.Unknown) && !o.End.IsZero()
}

// OutageAt returns the first outage that was not over by that time, which may be zero. It leaves out the false ones.
func (d *Disruption) OutageAt(at time.Time) (Outage, bool) {
	for _, o := range d.Outages {
		if !o.WasFalse() && (o.End.IsZero() || o.End.After(at)) {
			return o, true
		}
	}
	return Outage{}, false
}

// FirstOutage returns the first that was not false.
func (d *Disruption) FirstOutage() (Outage, bool) { return d.OutageAt(time.Time{}) }
