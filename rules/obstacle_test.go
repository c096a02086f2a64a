package rules_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	noRoom    = "0/3 nodes are available: 3 Insufficient cpu"
	overQuota = `Error creating: pods "x" is forbidden: exceeded quota: pods`
	atLimit   = `Failed to schedule pod, all available instance types exceed limits for nodepool "default"`
)

func unschedulable(p *corev1.Pod) {
	p.Spec.NodeName, p.Status = "", corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{{
		Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable,
		Message: noRoom + ". preemption: 0/3 nodes are available.",
	}}}
}

// inState puts a pod that is not Ready on another node.
func inState(phase corev1.PodPhase, state corev1.ContainerState) story.PodOption {
	return func(p *corev1.Pod) {
		elsewhere(p)
		p.Status = corev1.PodStatus{Phase: phase, ContainerStatuses: []corev1.ContainerStatus{{State: state}},
			Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse}}}
	}
}

func waiting(reason string) story.PodOption {
	return inState(corev1.PodPending, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}})
}

var running = inState(corev1.PodRunning, corev1.ContainerState{Running: &corev1.ContainerStateRunning{}})

func TestWhyAWorkloadIsNotBack(t *testing.T) {
	replaced := func(state story.PodOption) *story.Story { return webStopped().Pod("new", ofWeb, state) }
	late := func(s *story.Story, parts ...string) ruleCase {
		return ruleCase{story: s.At(4 * mnt), says: parts, ongoing: true}
	}
	runCases(t, rules.WorkloadOutage, rules.Warning, map[string]ruleCase{
		"no new pod": late(webStopped(), "no new pod has been created"),
		"a quota": late(webStopped().EventAbout("ReplicaSet", "web", "FailedCreate", overQuota),
			"a ResourceQuota is full (exceeded quota: pods)", "kubectl describe quota -n shop"),
		"no node": late(replaced(unschedulable), "its new pod shop/new has no node ("+noRoom+").", "kubectl describe pod -n shop new"),
		"the pool's limit": late(replaced(unschedulable).EventAbout("Pod", "new", "FailedScheduling", atLimit),
			"because the NodePool is at its limit", "Raise the NodePool's limits"),
		"a volume": late(replaced(waiting("ContainerCreating")).EventAbout("Pod", "new", "FailedAttachVolume", "Multi-Attach error for volume"),
			"is still attached to another node"),
		"an image": late(replaced(waiting("ImagePullBackOff")), "cannot be pulled (ImagePullBackOff)"),
		"a crash loop": late(replaced(running).At(70*sec).EditPod("new", waiting("CrashLoopBackOff")),
			"is crashing again and again", "--previous"),
		"a probe": late(replaced(running), "is running, but not Ready", "readiness probe"),
		"an obstacle that has passed": late(
			replaced(unschedulable).EventAbout("Pod", "new", "FailedScheduling", atLimit).At(2*mnt).EditPod("new", running),
			"is running, but not Ready"),
	})
}

func TestAnOutageIsSplitByWhatTheNewPodDid(t *testing.T) {
	s := pairStopped().Pod("new", ofWeb, unschedulable)
	s.At(100*sec).EditPod("new", waiting("ContainerCreating")).At(108*sec).EditPod("new", running).At(111 * sec).TurnReady("new")
	runCases(t, rules.WorkloadOutage, rules.Warning, map[string]ruleCase{
		"a new node": {story: s.Pod("second", ofWeb, elsewhere),
			says: says("served again, after 40s waiting for a node, 8s starting, 3s turning ready", "keep spare room")},
	})
}

func TestTheAdviceForAWorkloadThatIsBackIsNotAboutItsPendingPod(t *testing.T) {
	s := webStopped().Pod("new", ofWeb, unschedulable).At(5*mnt).EditPod("new", running).TurnReady("new")
	f := outagesIn(t, s)[0]
	assert.Contains(t, f.Message, "had no node")
	assert.Contains(t, f.Next, "keep spare room")
	assert.NotContains(t, f.Next, "on its way")
}

func TestAWorkloadThatServesAgainButIsShortOfPodsSaysBoth(t *testing.T) {
	s := pairStopped().Pod("second", ofWeb, unschedulable).At(70*sec).Pod("first", ofWeb, elsewhere).At(80 * sec)
	assert.Contains(t, outagesIn(t, s)[0].Message, "was down for 10s, and now has 1 of 2 pods ready: its new pod shop/second has no node")
}

func TestSpareRoomIsNotAdvisedForAPodThatWaitedForItsOwnNode(t *testing.T) {
	waitsUntil := func(bound time.Duration) string {
		s := story.Unmanaged().Pod("web", ofWeb).Pod("other").At(mnt).Cordon(true).Evict("web").Finish("web").Pod("new", ofWeb, unschedulable)
		s.At(100*sec).Cordon(false).At(bound).EditPod("new", running).TurnReady("new")
		return outagesIn(t, s)[0].Next
	}
	assert.Contains(t, waitsUntil(101*sec), "got a node only when this one took pods again")
	assert.NotContains(t, waitsUntil(101*sec), "spare room")
	assert.Contains(t, waitsUntil(130*sec), "keep spare room")
}

func TestABudgetIsNotBlamedForThePodThatItWaitsFor(t *testing.T) {
	s := story.New().Pod("a", ofWeb).Pod("web", ofWeb).Budget("web", 1).At(mnt).Delete().Evict("a").Budget("web", 0).Finish("a")
	s.Pod("new", ofWeb, unschedulable).EventAbout("Pod", "new", "FailedScheduling", atLimit)
	runCases(t, rules.DrainStalled, rules.Warning, map[string]ruleCase{
		"the pool is at its limit": {story: s.At(30 * mnt), says: says("the NodePool is at its limit", "Keep the budget."), ongoing: true},
	})
}
