// Package clock measures each kubelet's clock against the API server's, and corrects the stamps that it writes.
package clock

import (
	"maps"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// Clocks knows how wrong each kubelet's clock is. Its zero value is ready.
type Clocks struct {
	byNode map[string]*kubeletClock
	delay  watchDelay
}

// LearnDelay takes a change that the API server wrote at one time, and that arrived at another.
func (all *Clocks) LearnDelay(written, seen time.Time) { all.delay.learn(written, seen) }

// Learn takes the states of each Lease and each Node in the order of their watch.
func (all *Clocks) Learn(o *lifecycle.Observation) {
	if o.Renewal == nil && o.Posted == nil {
		return
	}
	if all.byNode == nil {
		all.byNode = map[string]*kubeletClock{}
	}
	c := all.byNode[o.About.Node]
	if c == nil {
		c = &kubeletClock{}
		all.byNode[o.About.Node] = c
	}
	if o.Renewal != nil {
		c.learn(o.Renewal, o.Seen, all.delay)
		return
	}
	isAnotherMachine := o.Posted.IsFirst && o.Seen.Sub(c.arrived) > period.MissedRenewal && !o.Posted.At.Equal(c.posted)
	if isAnotherMachine {
		*c = kubeletClock{}
	}
	c.learnFromStatus(o.Posted, o.Seen, all.delay)
}

// Offset is how far a kubelet's clock is ahead.
type Offset struct {
	Ahead time.Duration
	// Measured is true if its Lease has shown it, and Guessed if its Node's status has.
	Measured, Guessed bool
}

// OffsetOf returns the zero Offset for a node that has shown nothing.
func (all *Clocks) OffsetOf(node string) Offset {
	c := all.byNode[node]
	if c == nil {
		return Offset{}
	}
	return Offset{c.offset, c.measured(), c.guessed}
}

// CorrectorFor returns what dates the stamps of a change on that node that arrived then.
func (all *Clocks) CorrectorFor(node string, seen time.Time) Corrector {
	return Corrector{offset: all.OffsetOf(node).Ahead, arrived: all.delay.serverTime(seen)}
}

// Forget drops the clocks of the nodes that are gone.
func (all *Clocks) Forget(isGone func(node string) bool) {
	maps.DeleteFunc(all.byNode, func(node string, _ *kubeletClock) bool { return isGone(node) })
}
