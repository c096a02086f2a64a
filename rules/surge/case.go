// Package surge decides, from plain values, whether an eviction must wait for a replacement, and what is to be done to a
// pod whose eviction was held:
//
//	held ──> surged ──> evicted
//	  └────────┴──────> handed back
//
// Every replica of the webhook decides by itself, from its own watches. So whatever lets one pod go must make each
// replica hold another, even a replica that has not yet seen the first one go.
package surge

import (
	"iter"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

const (
	// WatchLag is how long a replica is given to see what another has let happen.
	WatchLag = 2 * time.Second
	// warmUp is how long a new pod must have been Ready, so that every node's proxy knows of it.
	warmUp = 3 * time.Second
	// startTime is how long a hold lasts with no new pod. It covers a change of leader.
	startTime = 30 * time.Second
)

// Pod is one pod of a Deployment.
type Pod struct {
	Name, Node string
	// Revision tells the pods of one ReplicaSet from another's.
	Revision string
	Created  time.Time
	// ReadySince is zero unless it is Ready and not being deleted.
	ReadySince time.Time
	Grace      time.Duration
	OptedOut   bool
	// Hold is nil until its eviction is refused.
	Hold *kube.Hold
}

// Node is what matters of a pod's node. The zero one takes pods and stays.
type Node struct {
	// Marked is since when it is tainted, cordoned or being deleted.
	Marked time.Time
	Departure
	// IsDown is true for one that is gone, silent or shutting down.
	IsDown bool
	// Excluded says why the actions must leave it alone; empty if they need not.
	Excluded string
}

func (n Node) isLeaving() bool { return !n.Marked.IsZero() }

// Deployment is what matters of one.
type Deployment struct {
	Traits
	// Replicas is 0 for one that is gone.
	Replicas int32
	MinReady time.Duration
	// IsQuotaFull is true if its namespace has no room for one more pod, and QuotaRefused is when a quota last refused one.
	IsQuotaFull  bool
	QuotaRefused time.Time
}

// Budgets says what the PodDisruptionBudgets that select a pod can allow.
type Budgets int

// The kinds.
const (
	BudgetsAllow      Budgets = iota // now or later
	BudgetNeverAllows                // unless the workload has more pods than it wants
	BudgetsOverlap                   // the API server evicts no such pod
)

// Case is one pod with all that bears on it.
type Case struct {
	Pod        *Pod
	Siblings   iter.Seq[*Pod]
	Deployment Deployment
	Budgets    Budgets
	NodeOf     func(name string) Node
	// Paused says why no action may be taken; empty if they may.
	Paused string
	// Length is the longest that a hold may last.
	Length time.Duration
	Now    time.Time
}

// Limit is when the pod's hold ends, or would if it began now.
func (c *Case) Limit() Bound { return c.limitOf(c.Pod, c.NodeOf(c.Pod.Node)) }

func (c *Case) limitOf(p *Pod, n Node) Bound {
	own, since := Bound{c.Now.Add(c.Length), "its time is up"}, c.Now
	if p.Hold != nil {
		// Anyone who may edit the pod can write its annotation.
		since = lifecycle.Earliest(p.Hold.Since, c.Now)
		own.At = minTime(p.Hold.Until, since.Add(c.Length))
	}
	return n.Limit(own, since, p.Grace)
}

// minTime, unlike [lifecycle.Earliest], counts the zero time.
func minTime(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

// whyNotHold says why the eviction of the pod cannot be held at that time, whatever its siblings do; empty if it can.
func (c *Case) whyNotHold(p *Pod, n Node, at time.Time) string {
	traits := c.Deployment.Traits
	traits.OptedOut = p.OptedOut
	switch {
	case c.Paused != "":
		return c.Paused
	case n.Excluded != "":
		return n.Excluded
	case n.IsDown:
		return "the node is down"
	case traits.WhyNot() != "":
		return traits.WhyNot()
	}
	if limit := c.limitOf(p, n); !at.Before(limit.At) {
		return limit.Reason
	}
	return ""
}

func (p *Pod) isReady() bool { return !p.ReadySince.IsZero() }

func (c *Case) isAvailable(p *Pod) bool {
	return p.isReady() && c.Now.Sub(p.ReadySince) >= max(warmUp, c.Deployment.MinReady)
}

func (c *Case) hasSibling(match func(*Pod) bool) bool {
	for p := range c.Siblings {
		if match(p) {
			return true
		}
	}
	return false
}

// isCovered reports whether another pod serves, on a node that stays.
func (c *Case) isCovered() bool {
	return c.hasSibling(func(p *Pod) bool {
		if !c.isAvailable(p) {
			return false
		}
		n := c.NodeOf(p.Node)
		return !n.isLeaving() && !n.IsDown
	})
}

// isReplacementComing reports whether a pod is on its way to serving. One that was unready long before the hold is only broken.
func (c *Case) isReplacementComing() bool {
	since := c.Now
	if c.Pod.Hold != nil {
		since = c.Pod.Hold.Since
	}
	return c.hasSibling(func(p *Pod) bool {
		return !c.isAvailable(p) && (p.isReady() || since.Sub(p.Created) < lifecycle.UsualRestart)
	})
}

// whyNoReplacement says why none is to be waited for; empty if one is.
func (c *Case) whyNoReplacement() string {
	hold := c.Pod.Hold
	switch {
	case c.isReplacementComing():
	case hold == nil && c.Deployment.IsQuotaFull:
		return QuotaFull
	case hold == nil:
	case c.Deployment.QuotaRefused.After(hold.Since):
		return QuotaFull
	case c.Now.Sub(lifecycle.Latest(hold.Since, hold.Surged)) > startTime:
		return "no new pod was created"
	}
	return ""
}
