package rules_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

// newNode has a Node from 30 seconds on.
func newNode() *story.Story {
	return story.Unborn().Claim().Launch().At(30*time.Second).Boot().Register().Pod("cni-1", story.Starting("cni"))
}

func judgeBirth(t *testing.T, s *story.Story) *rules.Birth {
	t.Helper()
	births := s.Births()
	require.Len(t, births, 1)
	return new(rules.JudgeBirth(births[0], rules.DefaultSettings()))
}

func TestWhenAJoiningNodesSymptomsAreExpected(t *testing.T) {
	ready := func() *story.Story { return newNode().At(mnt).Ready().Initialize() }
	for name, c := range map[string]struct {
		story    *story.Story
		expected bool
	}{
		"with no Node yet":                 {story.Unborn().Claim(), false},
		"NotReady":                         {newNode().At(5 * mnt), true},
		"NotReady after a restart":         {newNode().At(2 * mnt).Relisted(), true},
		"NotReady for 5 minutes":           {newNode().At(5*mnt + 31*time.Second), false},
		"just Ready":                       {ready().At(mnt + 59*time.Second), true},
		"Ready for a minute":               {ready().At(2*mnt + time.Second), false},
		"Ready at the last moment":         {newNode().At(5 * mnt).Ready().At(5*mnt + 31*time.Second), false},
		"NotReady again":                   {ready().NotReady(), false},
		"Ready after it was NotReady":      {ready().NotReady().Ready(), false},
		"NotReady again, and we missed it": {newNode().At(mnt).NotReady(), false},
		"NotReady again at a restart":      {newNode().At(mnt).Ready().At(70 * time.Second).NotReady().Relisted(), false},
		"Ready at a restart":               {newNode().At(mnt).Ready().Relisted().EditNode(func(*corev1.Node) {}), false},
		"Unknown":                          {newNode().At(mnt).Unknown(), false},
		"shutting down":                    {newNode().ShutDown(), false},
		"deleted":                          {newNode().At(mnt).DeleteClaim(), false},
		"its Lease is renewed":             {newNode().Lease(watch.Added, true).At(50 * time.Second), true},
		"its Lease is not":                 {newNode().Lease(watch.Added, true).At(mnt), false},
	} {
		assert.Equal(t, c.expected, judgeBirth(t, c.story).Symptoms.Expected, name)
	}
}

func TestABrokenPodIsNeverExpected(t *testing.T) {
	withStatus := func(status corev1.ContainerStatus) story.PodOption {
		return func(p *corev1.Pod) { p.Status.InitContainerStatuses = []corev1.ContainerStatus{status} }
	}
	for name, fault := range map[string]story.PodOption{
		"image":      story.Waiting("ErrImagePull"),
		"config":     story.Waiting("CreateContainerConfigError"),
		"crash loop": story.Waiting("CrashLoopBackOff"),
		"restarted":  withStatus(corev1.ContainerStatus{RestartCount: 1}),
		"crashed":    withStatus(corev1.ContainerStatus{State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1}}}),
		"failed":     func(p *corev1.Pod) { p.Status.Phase = corev1.PodFailed },
	} {
		s := newNode().Pod("logs-1", story.Starting("logs"), story.Waiting("ContainerCreating"))
		require.Len(t, judgeBirth(t, s).ExpectedPods(), 2)
		// Neither its next try nor its successor looks broken.
		s.EditPod("logs-1", fault).Pod("logs-1", story.Starting("logs")).Pod("logs-2", story.Starting("logs"))
		for _, told := range []*story.Story{s, s.Recorded()} {
			expected := judgeBirth(t, told).ExpectedPods()
			require.Len(t, expected, 1, name)
			assert.Equal(t, "cni-1", expected[0].Name, name)
		}
	}
	assert.Empty(t, judgeBirth(t, newNode().TurnReady("cni-1").EditPod("cni-1", story.Starting("cni"))).ExpectedPods(), "it left Ready")
}

func TestBirthStalled(t *testing.T) {
	tainted := func() *story.Story {
		return newNode().At(mnt).Ready().Await("Initialized", "StartupTaintsExist", `StartupTaint "example.com/warm-up:NoSchedule" still exists`)
	}
	for _, fine := range []*story.Story{newNode().At(5 * mnt), tainted().At(9 * mnt), tainted().At(9 * mnt).Initialize().At(11 * mnt)} {
		assert.Empty(t, judgeBirth(t, fine).Findings)
	}
	for _, c := range []struct {
		story         *story.Story
		ongoing       bool
		message, next string
	}{
		{newNode().At(6 * mnt), true, "The new node is not Ready after 5m30s. It waits on the CNI.", "spec.nodeName=node-1"},
		{newNode().EditPod("cni-1", story.Waiting("ImagePullBackOff")).At(6 * mnt), true,
			"The new node is not Ready after 5m30s. It waits on the CNI. Of its DaemonSet pods, shop/cni-1 cannot pull its image.", "the CNI's pod"},
		{tainted().TurnReady("cni-1").At(2*mnt).Unknown().EditPod("cni-1", story.Starting("cni")).At(11 * mnt), true,
			"The new node is not initialized after 11m. It waits on the kubelet.", "The node went down"},
		{tainted().At(11 * mnt), true,
			"The new node is not initialized after 11m. It waits on the startup taint example.com/warm-up.", "should remove the taint"},
		{story.Unborn().Claim().Launch().At(11 * mnt), true,
			"The new node is not registered after 11m. It waits on the kubelet.", "console output"},
		{story.Unborn().Claim().Await("Launched", "Unauthorized", "not allowed to launch").At(11 * mnt), true,
			"The new node is not launched after 11m. It waits on the cloud (not allowed to launch).", "describe nodeclaim"},
		{newNode().At(7 * mnt).Ready().Initialize(), false, "The new node took 6m30s to turn Ready. It waited on the CNI.", "If this repeats"},
		{newNode().At(7 * mnt).DeleteClaim(), false, "The new node was not Ready after 6m30s. It waited on the CNI.", "If this repeats"},
	} {
		findings := judgeBirth(t, c.story).Findings
		require.Len(t, findings, 1, c.message)
		assert.Equal(t, c.message, findings[0].Message)
		assert.Equal(t, c.ongoing, findings[0].Ongoing, c.message)
		assert.Contains(t, findings[0].Next, c.next)
	}

	settings := rules.DefaultSettings()
	settings.Pools = map[string]rules.Override{"default": func(s *rules.Settings) { s.JoinStall = 8 * mnt }}
	slow := rules.JudgeBirth(newNode().At(7 * mnt).Births()[0], settings)
	assert.Empty(t, slow.Findings)
	assert.True(t, slow.Symptoms.Expected)
}
