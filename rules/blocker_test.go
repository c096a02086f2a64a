package rules_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestAWaitingDrainNamesItsBlockersBeforeItStalls(t *testing.T) {
	critical := func(p *corev1.Pod) { p.Spec.PriorityClassName = "system-cluster-critical" }
	finalizer := func(p *corev1.Pod) { p.Finalizers = []string{"example.com/backup"} }
	s := story.New().Pod("agent", story.OwnedBy("DaemonSet", "agent")).Pod("dns", critical).Pod("forgotten").Pod("kept", finalizer).
		Pod("slow", story.Grace(600)).Pod("stuck").Pod("train", story.DoNotDisrupt).Pod("web").Budget("web", 0).
		At(mnt).Delete().Evict("kept").Evict("slow").Evict("stuck").At(2 * mnt)

	o := obituaryOf(t, s)

	assert.Empty(t, o.Findings)
	require.NotNil(t, o.DrainWait)
	var got []string
	for _, b := range o.DrainWait.Blockers {
		got = append(got, b.Pod.Name+": "+b.Brief())
	}
	assert.Equal(t, []string{"web: PodDisruptionBudget web", "train: do-not-disrupt", "kept: finalizer", "stuck: past grace period",
		"forgotten: no eviction seen", "slow: stopping", "dns: evicted later"}, got)
	assert.Contains(t, o.DrainWait.Blockers[0].Next, "`kubectl describe pdb -n shop web`")
	assert.Contains(t, o.DrainWait.Blockers[2].Why, "example.com/backup")
}

func TestAWaitingDrainSaysWhetherADeadlineWillEndIt(t *testing.T) {
	for want, s := range map[string]*story.Story{
		"No deadline will end it":                             draining().At(2 * mnt),
		"deletes the pods by 2026-03-01 12:30:00 UTC, in 28m": draining().Deadline(30 * mnt).At(2 * mnt),
		"deadline passed 1m ago":                              draining().Deadline(2 * mnt).At(3 * mnt),
		"The evidence shows no deadline":                      story.Unmanaged().Pod("a").Pod("web").Cordon(true).Evict("a").At(mnt),
	} {
		wait := obituaryOf(t, s).DrainWait
		require.NotNil(t, wait, want)
		assert.Contains(t, wait.Ending, want)
	}
	assert.Nil(t, obituaryOf(t, terminating()).DrainWait)
	assert.Nil(t, obituaryOf(t, story.New().Pod("web").Choose("Drifted").At(mnt)).DrainWait, "it waits for a replacement")
}

func TestANamespaceHasItsOwnDrainStall(t *testing.T) {
	s := story.New().Pod("agent", story.OwnedBy("DaemonSet", "agent"), func(p *corev1.Pod) { p.Namespace = "kube-system" }).
		Pod("web", story.DoNotDisrupt).At(mnt).Delete()
	stalls := func(allowed, after time.Duration) bool {
		settings := rules.DefaultSettings()
		settings.Namespaces = map[string]rules.Override{story.Namespace: func(s *rules.Settings) { s.DrainStall = allowed }}
		return len(rules.Judge(s.At(mnt + after).Disruptions()[0], settings).Findings) > 0
	}
	assert.False(t, stalls(60*mnt, 30*mnt))
	assert.True(t, stalls(60*mnt, 61*mnt))
	assert.False(t, stalls(2*mnt, 1*mnt))
	assert.True(t, stalls(2*mnt, 3*mnt))
}

func TestAYoungDrainDoesNotCastDoubtOnTheDisruptor(t *testing.T) {
	after := func(d time.Duration) rules.Blocker {
		s := story.New().Pod("a").At(time.Minute).Delete().At(time.Minute + d)
		return rules.Judge(s.Disruptions()[0], rules.DefaultSettings()).DrainWait.Blockers[0]
	}
	assert.Contains(t, after(2*time.Second).Why, "when the drain had just begun")
	assert.NotContains(t, after(2*time.Second).Next, "disruptor")
	assert.Contains(t, after(time.Minute).Next, "Check that the disruptor is running")
}
