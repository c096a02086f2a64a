package lifecycle

import "slices"

// OldTaint is the [Fact.Detail] of the taint that Karpenter set before 1.0, which has another key.
const OldTaint = "OldTaint"

// HasOldTaint reports whether a Karpenter before 1.0 tainted the node.
func (d *Disruption) HasOldTaint() bool {
	return slices.ContainsFunc(d.Facts, func(f Fact) bool { return f.Kind == Tainted && f.Detail == OldTaint })
}

// settleProfiles says of each pod what holds in this disruption: no change to a pod tells that its
// protection has run out, or which taint it has to tolerate.
func (d *Disruption) settleProfiles() {
	oldTaint := d.HasOldTaint()
	for i := range d.Pods {
		p := &d.Pods[i]
		p.DoNotDisrupt = p.DoNotDisruptAt(Earliest(p.Stopped(), p.Left(), d.End, d.AsOf))
		if oldTaint && p.OldTaintDiffers {
			p.Tolerates, p.OldTaintDiffers = !p.Tolerates, false
		}
	}
}

// Spares returns a test for the workload pods that the drain leaves because they are meant to go down with
// the node. A pod that merely tolerates Karpenter's taint is not one: its owner seldom means that.
func (d *Disruption) Spares() func(*Pod) bool {
	byKarpenter := d.DrainedByKarpenter()
	byAutoscaler := d.Facts.First(Tainted, Chosen).Actor == ClusterAutoscaler
	return func(p *Pod) bool {
		switch {
		case byKarpenter:
			return false
		case byAutoscaler:
			return p.Expendable
		}
		return p.Exempt && p.drainedAt().IsZero()
	}
}

// mustLeave reports whether a drain under a plain cordon has to see the pod leave.
func (p *Pod) mustLeave() bool {
	return p.Role == RoleWorkload && !p.Rejected && (!p.Exempt || !p.drainedAt().IsZero())
}
