package tracker_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
)

func registered() *story.Story {
	return story.Unborn().Claim().At(3*time.Second).Launch().At(30*time.Second).Boot().Pod("cni-1", story.Starting("cni")).
		At(31 * time.Second).Register()
}

func initialized() *story.Story {
	return registered().At(45*time.Second).Ready().
		Await("Initialized", "StartupTaintsExist", `StartupTaint "node.cilium.io/agent-not-ready=true:NoExecute" still exists`).
		At(50*time.Second).Await("Initialized", "ResourceNotRegistered", `Resource "nvidia.com/gpu" was requested but not registered`).
		At(time.Minute).TurnReady("cni-1").Initialize()
}

// stepsOf leaves out the waits of a few milliseconds between the changes of two objects.
func stepsOf(b lifecycle.Birth) string {
	var steps []string
	for _, s := range b.Steps {
		text := fmt.Sprint(s.Name, " ", s.End.Sub(s.Start).Round(time.Second))
		for _, w := range s.Waits {
			if length := w.Length().Round(time.Second); length > 0 {
				text += strings.TrimRight(fmt.Sprintf(", %s %s %s", length, w.On, w.Name), " ")
			}
		}
		steps = append(steps, text)
	}
	return string(b.Outcome) + ": " + strings.Join(steps, "; ")
}

func onlyBirth(t *testing.T, s *story.Story) lifecycle.Birth {
	t.Helper()
	births := s.Births()
	require.Len(t, births, 1)
	return births[0]
}

func TestWhatEachStepOfABirthWaitedOn(t *testing.T) {
	const start = "launch 3s, 3s cloud; register 28s, 27s kubelet, 1s karpenter; "
	withCloudTaint := func(n *corev1.Node) {
		n.Spec.Taints = []corev1.Taint{{Key: "node.cloudprovider.kubernetes.io/uninitialized"}}
	}
	for want, s := range map[string]*story.Story{
		"joined: " + start + "initialize 29s, 14s cni, 5s startup-taint node.cilium.io/agent-not-ready, 10s resource nvidia.com/gpu": initialized(),

		"in-progress: " + start + "initialize 29s, 29s cni": registered().At(time.Minute),
		"deleted: " + start + "initialize 9s, 9s cni":       registered().At(40 * time.Second).DeleteClaim().At(time.Minute),
		"in-progress: launch 1m0s, 1m0s cloud":              story.Unborn().Claim().Await("Launched", "LaunchFailed", "no capacity").At(time.Minute),
		"joined: initialize 12s, 12s cni":                   story.Unborn().Boot().At(12 * time.Second).Ready().At(time.Minute),

		"joined: initialize 20s, 12s cni, 8s startup-taint node.cloudprovider.kubernetes.io/uninitialized": story.Unborn().Boot().
			EditNode(withCloudTaint).At(12 * time.Second).Ready().At(20 * time.Second).EditNode(func(n *corev1.Node) { n.Spec.Taints = nil }),
	} {
		assert.Equal(t, want, stepsOf(onlyBirth(t, s)))
		assert.Equal(t, want, stepsOf(onlyBirth(t, s.Recorded())), "in a recording")
	}
}

func TestABirthDoesNotDependOnWhichWatchIsAhead(t *testing.T) {
	told := initialized()
	want, random := onlyBirth(t, told), rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var watches [3][]kube.Change
		for _, c := range told.Changes[1:] {
			i := slices.Index([]string{"Node", "NodeClaim", "Pod"}, kube.KindOf(c.Object).Kind)
			watches[i] = append(watches[i], c)
		}
		store := tracker.New(lifecycle.DefaultOptions())
		story.Feed(store, told.Changes[0])
		for left := len(told.Changes) - 1; left > 0; {
			if i := random.IntN(3); len(watches[i]) > 0 {
				story.Feed(store, watches[i][0])
				watches[i], left = watches[i][1:], left-1
			}
		}
		require.Equal(t, []lifecycle.Birth{want}, store.Births(told.Now()))
	}
}

func TestABirthKeepsItsTraceID(t *testing.T) {
	id := onlyBirth(t, initialized()).TraceID
	assert.Equal(t, id, onlyBirth(t, story.Unborn().Claim()).TraceID, "before it has a Node")
	assert.Equal(t, id, onlyBirth(t, registered().At(40*time.Second).Relisted()).TraceID, "after a restart")

	ended := initialized().At(time.Hour).Choose("Drifted").Relisted()
	assert.Empty(t, ended.Births())
	assert.Equal(t, []lifecycle.Link{{Relation: lifecycle.OwnBirth, TraceID: id, Node: story.Node}}, ended.Disruptions()[0].BirthLinks)
}

func TestOnlyNodesThatAreJoiningHaveABirth(t *testing.T) {
	assert.Empty(t, initialized().At(time.Hour).Relisted().Births())
	assert.Empty(t, story.Unborn().Boot().At(10*time.Second).Ready().At(20*time.Second).NotReady().Relisted().Births(),
		"a node that has left Ready")
	assert.Empty(t, initialized().At(70*time.Second).Relisted().Births(), "a node that may have failed since it joined")

	stuck := onlyBirth(t, registered().At(48*time.Hour).Relisted())
	step, holdup := stuck.Waiting()
	assert.Equal(t, lifecycle.StepInitialize, step)
	assert.Equal(t, lifecycle.HolderCNI, holdup.On)
	assert.Len(t, stuck.DaemonSetPods, 1, "which was listed before its Node")
}

func TestABirthIsForgottenAndStaysSo(t *testing.T) {
	told := initialized()
	store, seen := told.Tracker(), len(told.Changes)
	store.Prune(told.At(6*time.Minute).Now(), func(lifecycle.Machine) time.Time { return time.Time{} })
	story.Feed(store, told.NotReady().Ready().Condition("Drifted", metav1.ConditionTrue, "").Changes[seen:]...)
	assert.Empty(t, store.Births(told.Now()))
}

func TestABirthThatAListLacksWasDeleted(t *testing.T) {
	told := registered().At(time.Minute)
	told.Changes = append(told.Changes, kube.EndOfList("NodeClaim", told.Now(), told.Now()))
	assert.Equal(t, lifecycle.BirthDeleted, onlyBirth(t, told).Outcome)
}

func TestABirthAndTheDisruptionThatItReplacesAreLinked(t *testing.T) {
	old, replacement := story.Named("old").Choose("Drifted"), initialized()
	claim := onlyBirth(t, replacement).Claim
	old.Send(watch.Added, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Name: "launching"}, InvolvedObject: corev1.ObjectReference{Kind: "NodeClaim", Name: claim},
		Reason: "DisruptionLaunching", Message: "Launching NodeClaim: Drifted", FirstTimestamp: metav1.NewTime(story.Start),
	})
	store := old.Tracker()
	story.Feed(store, replacement.Changes...)
	d, births := store.Disruptions(replacement.Now())[0], store.Births(replacement.Now())
	b := &births[slices.IndexFunc(births, func(b lifecycle.Birth) bool { return b.Claim == claim })]
	assert.Contains(t, d.BirthLinks, lifecycle.Link{Relation: lifecycle.ReplacementBirth, TraceID: b.TraceID, Node: story.Node})
	tracker.LinkBirths([]*lifecycle.Birth{b}, []*lifecycle.Disruption{&d})
	back := []lifecycle.Link{{Relation: lifecycle.ReplacedNode, TraceID: d.TraceID, Node: "old"}}
	assert.Equal(t, back, b.Links)

	store.Retire(&d)
	assert.Equal(t, back, store.Births(replacement.Now())[len(births)-1].Links, "once the disruption is forgotten")
}

func observationsOf(t *testing.T, s *story.Story) (all []lifecycle.Observation) {
	t.Helper()
	for _, c := range s.Relisted().Changes {
		c.Source = lifecycle.Source{}
		o, err := story.Translator.Translate(c)
		require.NoError(t, err)
		all = append(all, o)
	}
	return all
}

func TestABirthInADumpLastsToTheEndOfItsFile(t *testing.T) {
	audit := tracker.NewAudit(lifecycle.DefaultOptions())
	for _, o := range observationsOf(t, registered()) {
		o.Source.File = "dump.yaml"
		if o.StateOf == lifecycle.ObjectNode { // only its heartbeat moves on
			o.Seen = story.Start.Add(10 * time.Minute)
		}
		audit.Observe(o)
	}
	audit.Observe(lifecycle.Observation{Seen: story.Start.Add(12 * time.Minute), Source: lifecycle.Source{File: "dump.yaml"}})
	audit.Observe(lifecycle.Observation{Seen: story.Start.Add(time.Hour), Source: lifecycle.Source{File: "later.log"}})
	audit.Disruptions()
	require.Len(t, audit.Births(), 1)
	assert.Equal(t, "in-progress: launch 3s, 3s cloud; register 28s, 28s kubelet; initialize 11m29s, 2m0s cni", stepsOf(audit.Births()[0]))
}

func TestThePresentStateIsNotTakenForHistory(t *testing.T) {
	flapped := story.Unborn().Boot().At(12 * time.Second).Ready().At(40 * time.Second).NotReady()
	assert.Empty(t, tracker.BirthsOf(observationsOf(t, flapped), flapped.Now()))
	assert.Empty(t, tracker.BirthsOf(observationsOf(t, flapped.At(time.Minute).Ready()), flapped.Now()))

	old := initialized().At(time.Hour).NotReady().At(2 * time.Hour).Ready()
	births := tracker.BirthsOf(observationsOf(t, old), old.Now())
	require.Len(t, births, 1)
	assert.Equal(t, time.Minute, births[0].Took())
	assert.Zero(t, births[0].Ready)
}
