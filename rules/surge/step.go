package surge

import (
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

const (
	// HandBackAfter is how long after its hold a pod is left as it is. If the drain goes on, it is evicted meanwhile and its
	// replacement is kept. Its ReplicaSet would delete a replacement that is not ready yet.
	HandBackAfter = 3 * retryTime
	// evictTime is how long a drain that has queued an eviction takes at most to get it.
	evictTime = retryTime + 5*time.Second
)

// Step is a change to a pod that has a hold.
type Step int

// The steps.
const (
	// Wait changes nothing.
	Wait Step = iota
	// Surge moves the pod from its ReplicaSet to its Deployment, so that the ReplicaSet starts another.
	Surge
	// Unblock takes back karpenter.sh/do-not-disrupt, for a Karpenter that has not queued the eviction.
	Unblock
	// LetGo ends the hold now.
	LetGo
	// HandBack undoes everything.
	HandBack
)

// Next returns what is due for a pod that has a hold and is not being deleted, and the reason for backing out.
func (c *Case) Next() (Step, string) {
	hold, node := c.Pod.Hold, c.NodeOf(c.Pod.Node)
	end := minTime(hold.Until, lifecycle.Earliest(hold.Since, c.Now).Add(c.Length))
	switch {
	case c.Now.Sub(end) >= HandBackAfter:
		return HandBack, "it was not evicted"
	case c.Deployment.Replicas == 0:
		return HandBack, "its Deployment wants no pod"
	case !node.isLeaving() && c.isRollingWithoutCover():
		return Wait, ""
	case !node.isLeaving():
		return HandBack, "its node stays"
	case !c.Now.Before(end):
		return Wait, ""
	}
	if reason := c.whyNotHold(c.Pod, node, c.Now); reason != "" {
		return LetGo, reason
	}
	if hold.IsSurged() {
		return c.afterSurge()
	}
	if c.needsSurge(node) {
		return Surge, ""
	}
	return Wait, ""
}

// isRollingWithoutCover reports whether the pod's ReplicaSet may have been scaled down, and would delete the only pod that serves.
func (c *Case) isRollingWithoutCover() bool {
	isRolling := c.hasSibling(func(p *Pod) bool { return p.Revision != c.Pod.Revision })
	return c.Pod.Hold.IsSurged() && c.Pod.isReady() && isRolling && !c.isCovered()
}

func (c *Case) needsSurge(node Node) bool {
	switch {
	case !c.Pod.isReady():
		return false
	case c.isLocked():
		return true
	case c.byNeed(node) != Hold || c.isReplacementComing():
		return false
	}
	// A sibling that is evicted in the same drain brings a replacement by itself.
	return !c.hasSibling((*Pod).isReady) || c.Now.Sub(c.Pod.Hold.Since) > 2*WatchLag
}

func (c *Case) afterSurge() (Step, string) {
	hold := c.Pod.Hold
	isReplaced := c.hasSibling(func(p *Pod) bool { return c.isAvailable(p) && p.ReadySince.After(hold.Since) })
	if reason := c.whyNoReplacement(); reason != "" && !isReplaced {
		return LetGo, reason
	}
	// Without the annotation Karpenter launches a node for the pod, so a queued eviction gets its time first.
	isRecent := func(p *Pod) bool { return c.Now.Sub(p.ReadySince) < max(warmUp, c.Deployment.MinReady)+evictTime }
	if hold.SetsDoNotDisrupt && isReplaced && !c.isReplacementComing() && !c.hasSibling(isRecent) {
		return Unblock, ""
	}
	return Wait, ""
}
