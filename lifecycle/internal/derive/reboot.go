package derive

import (
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// This file finds the reboots that were too quick for the Node to show, in evidence that is no watch.

// bootLag is how long after a node is back its kubelet's word of the reboot can still come.
const bootLag = time.Minute

// isUnexplainedBoot is false for the Event that trails an outage.
func (w *walker) isUnexplainedBoot(boot lifecycle.Fact) bool {
	return !w.node.Watched && (len(w.done) == 0 || boot.At.Sub(w.done[len(w.done)-1].End) > bootLag)
}

// leaveRebooted ends a disruption whose node booted by that time, and has not been down since. A kubelet
// that has just started can be NotReady for a moment, so the caller waits for that.
func (w *walker) leaveRebooted(by time.Time) {
	if w.open == nil || w.open.Outcome != lifecycle.OutcomeInProgress || w.node.Watched || w.booted.IsZero() || w.booted.After(by) {
		return
	}
	w.endIfOver(lifecycle.Fact{Kind: lifecycle.Booted, At: w.booted})
}

// isBackFromReboot picks the uncordon of the disruptor that called the reboot: it runs on the node, so the node is back.
func (w *walker) isBackFromReboot(f lifecycle.Fact) bool {
	return w.rebooting && f.Kind == lifecycle.Cordoned && f.Actor != "" && f.Actor == w.open.Facts.First(lifecycle.RebootCalled).Actor
}
