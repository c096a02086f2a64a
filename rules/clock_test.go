package rules_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
	"github.com/nodeobit/nodeobit/rules"
)

const mostShift = 10 * time.Minute

// withClocks moves every stamp that a kubelet wrote by that kubelet's offset.
func withClocks(changes []kube.Change, offsetOf func(node string) time.Duration) []kube.Change {
	shifted := make([]kube.Change, len(changes))
	for i, c := range changes {
		c.Object = c.Object.DeepCopyObject().(kube.Object)
		var stamps []*metav1.Time
		var node string
		switch o := c.Object.(type) {
		case *coordinationv1.Lease:
			if o.Spec.RenewTime != nil {
				o.Spec.RenewTime.Time = o.Spec.RenewTime.Add(offsetOf(o.Name))
			}
		case *corev1.Node:
			node, stamps = o.Name, stampsOfNode(o)
		case *corev1.Pod:
			node, stamps = o.Spec.NodeName, stampsOfPod(o, c.Seen)
		case *corev1.Event:
			if o.Source.Component == "kubelet" {
				node, stamps = o.Source.Host, []*metav1.Time{&o.FirstTimestamp, &o.LastTimestamp}
			}
		}
		for _, stamp := range stamps {
			if !stamp.IsZero() {
				stamp.Time = stamp.Add(offsetOf(node)).Truncate(time.Second)
			}
		}
		shifted[i] = c
	}
	return shifted
}

func stampsOfNode(node *corev1.Node) (stamps []*metav1.Time) {
	for i := range node.Status.Conditions {
		c := &node.Status.Conditions[i]
		stamps = append(stamps, &c.LastHeartbeatTime)
		if c.Type == corev1.NodeReady && c.Status != corev1.ConditionUnknown {
			stamps = append(stamps, &c.LastTransitionTime)
		}
	}
	return stamps
}

func stampsOfPod(pod *corev1.Pod, seen time.Time) (stamps []*metav1.Time) {
	for i := range pod.Status.Conditions {
		c := &pod.Status.Conditions[i]
		// The node controller's clock is right, so a stamp from the future is by the kubelet's.
		byController := c.Status == corev1.ConditionFalse && c.Reason == "" && !c.LastTransitionTime.After(seen)
		if c.Type == corev1.PodReady && !byController || c.Reason == corev1.PodReasonTerminationByKubelet {
			stamps = append(stamps, &c.LastTransitionTime)
		}
	}
	for _, statuses := range [][]corev1.ContainerStatus{pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses} {
		for _, s := range statuses {
			if end := s.State.Terminated; end != nil {
				stamps = append(stamps, &end.FinishedAt)
			}
		}
	}
	return stamps
}

// withoutServerStamps gives the Leases as release 0.1.0 recorded them, so that only their arrival shows a clock.
func withoutServerStamps(changes []kube.Change) []kube.Change {
	changes = slices.Clone(changes)
	for i, c := range changes {
		if lease, isLease := c.Object.(*coordinationv1.Lease); isLease {
			lease = lease.DeepCopy()
			lease.ManagedFields, changes[i].Object = nil, lease
		}
	}
	return changes
}

// auditOf judges the changes as those of one file.
func auditOf(changes []kube.Change) (obituaries []rules.Obituary) {
	audit := tracker.NewAudit(lifecycle.DefaultOptions())
	for _, c := range changes {
		c.Source.File = "recording"
		if o, err := story.Translator.Translate(c); err == nil {
			audit.Observe(o)
		}
	}
	disruptions := audit.Disruptions()
	for _, d := range disruptions {
		obituaries = append(obituaries, rules.Judge(*d, rules.DefaultSettings()))
	}
	return obituaries
}

// verdictsOf leaves out the times, which a corrected clock gives only to the second.
func verdictsOf(obituaries []rules.Obituary) (verdicts []string) {
	for _, o := range obituaries {
		steps := map[lifecycle.StepName]int{}
		for _, s := range o.Steps {
			steps[s.Name]++
		}
		var workloads []string
		for _, i := range o.Impact {
			workloads = append(workloads, fmt.Sprint(i.Name, i.ReadyBefore, i.ReadyLowest, i.Recovered))
		}
		verdicts = append(verdicts, fmt.Sprint(o.Name(), o.Attribution, o.Outcome, findingNames(o), o.Worst(), o.Symptoms.Reason, steps,
			workloads))
	}
	return verdicts
}

// aheadOfArrival is how far the node's promptest renewal is ahead. Some recordings have a wrong clock before any shift.
func aheadOfArrival(changes []kube.Change, node string) time.Duration {
	var leads []time.Duration
	for _, c := range changes {
		if lease, isLease := c.Object.(*coordinationv1.Lease); isLease && lease.Name == node && lease.Spec.RenewTime != nil {
			leads = append(leads, lease.Spec.RenewTime.Sub(c.Seen))
		}
	}
	if len(leads) == 0 {
		return 0
	}
	return slices.Max(leads)
}

func TestAKubeletsClockChangesNoVerdict(t *testing.T) {
	eachRecordingIn(t, "*", func(t *testing.T, changes []kube.Change) {
		want := auditOf(changes)
		for seed := range uint64(seeds) {
			random, offsets := rand.New(rand.NewPCG(seed, 3)), map[string]time.Duration{}
			limit := mostShift >> (seed % 8) // small offsets are as hard as large ones
			shifted := withClocks(changes, func(node string) time.Duration {
				if _, chosen := offsets[node]; !chosen {
					offsets[node] = time.Duration(random.Int64N(int64(2*limit))).Truncate(time.Millisecond) - limit
				}
				return offsets[node]
			})
			if seed%3 == 0 {
				shifted = withoutServerStamps(shifted)
			}
			got := auditOf(shifted)
			require.Equal(t, verdictsOf(want), verdictsOf(got), "seed %d: %v", seed, offsets)
			require.Equal(t, verdictsOf(judgeChanges(changes)), verdictsOf(judgeChanges(shifted)), "live, seed %d: %v", seed, offsets)
			for i, o := range got {
				for j, workload := range o.Impact {
					assert.InDelta(t, want[i].Impact[j].NoReadySeconds, workload.NoReadySeconds, 2*float64(len(workload.Downtimes)), "seed %d", seed)
				}
				if offset := aheadOfArrival(shifted, o.Node); o.Coverage.Lease && offset.Abs() > 7*sec {
					assert.InDelta(t, offset.Seconds(), o.ClockOffsetSeconds, 2, "seed %d", seed)
				}
			}
		}
	})
}

func TestALateWatchIsNoSlowClock(t *testing.T) {
	eachRecording(t, func(t *testing.T, changes []kube.Change) {
		want := auditOf(changes)
		for name, isLate := range map[string]func(i int, kind string) bool{
			"all, from the start":     func(int, string) bool { return true },
			"the Leases, from midway": func(i int, kind string) bool { return kind == "Lease" && i > len(changes)/2 },
		} {
			late := make([]kube.Change, len(changes))
			for i, c := range changes {
				if isLate(i, kube.KindOf(c.Object).Kind) {
					c.Seen = c.Seen.Add(20 * sec)
				}
				late[i] = c
			}
			got := auditOf(withoutServerStamps(late))
			require.Len(t, verdictsOf(got), len(want), name)
			for i, o := range got {
				assert.Zero(t, o.ClockOffsetSeconds, name)
				assert.Equal(t, want[i].Attribution, o.Attribution, name)
				assert.Subset(t, findingNames(want[i]), findingNames(o), name)
				assert.Equal(t, want[i].Worst(), o.Worst(), name)
			}
		}
	})
}
