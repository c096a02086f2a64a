package rules_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

// replacedAt ends a drain of web's only pod, whose replacement serves from that far into the story.
func replacedAt(s *story.Story, offset time.Duration) *story.Story {
	return s.Evict("web").Finish("web").At(offset).Pod("new", story.Serving, elsewhere)
}

func detailsOf(o rules.Obituary, action rules.Action) (details []string) {
	for _, a := range o.Actions {
		if a.Name == string(action.Name) {
			details = append(details, string(a.Result)+": "+a.Detail)
		}
	}
	return details
}

func TestTheObituarySaysWhatSurgeWouldHavePrevented(t *testing.T) {
	s := replacedAt(draining(story.Serving), 72*sec)
	for _, s := range []*story.Story{s, s.Recorded()} {
		o := obituaryOf(t, s)
		assert.Equal(t, []string{"withheld: prevent the outage of shop/web (12s) (the action is off)"}, detailsOf(o, rules.Surge))
		assert.Contains(t, o.Findings[0].Next, "enforce surge, and protect its namespace: `kubectl label namespace shop nodeobit.dev/protect=true`")
	}
}

func TestWhatAnEarlierProcessWithheldIsSaidOnceAndBroughtUpToDate(t *testing.T) {
	s := draining(story.Serving).Pod("db", story.Serving, story.OwnedBy("Deployment", "db")).Evict("db").Finish("db")
	replacedAt(s, 72*sec)
	early := obituaryOf(t, s)
	require.Equal(t, []string{"withheld: prevent the outage of shop/web (12s) (the action is off)"}, detailsOf(early, rules.Surge))
	late := obituaryOf(t, s.At(90*sec).Pod("db-2", story.Serving, story.OwnedBy("Deployment", "db"), elsewhere))

	on := rules.DefaultSettings()
	on.Enforced = []rules.ActionName{rules.Surge.Name}
	for _, stored := range [][]lifecycle.Action{early.Actions, slices.Concat(early.Actions, late.Actions)} {
		for _, settings := range []rules.Settings{rules.DefaultSettings(), on} {
			d := s.Disruptions()[0]
			d.Actions = stored
			o := rules.Judge(d, settings)
			assert.Equal(t, []string{"withheld: prevent the outage of shop/db (30s), shop/web (12s) (the action is off)"}, detailsOf(o, rules.Surge))
			assert.Contains(t, o.Harms[0].Next, "protect its namespace")
		}
	}
}

func TestTheObituarySaysWhySurgeCouldNotHave(t *testing.T) {
	recreate := func(d *appsv1.DeploymentSpec) { d.Strategy.Type = appsv1.RecreateDeploymentStrategyType }
	noProbe := func(p *corev1.Pod) { p.Spec.Containers[0].ReadinessProbe = nil }
	claim := func(p *corev1.Pod) {
		p.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{}}}}
	}
	ofSet := story.OwnedBy("StatefulSet", "web")
	for reason, s := range map[string]*story.Story{
		"its strategy is Recreate":       replacedAt(draining(story.Serving).Deployment(recreate), 72*sec),
		"it has no readiness probe":      replacedAt(draining(story.Serving, noProbe), 72*sec),
		"it mounts a claim":              replacedAt(draining(story.Serving, claim), 72*sec),
		"a StatefulSet starts a new pod": draining(ofSet).Evict("web").Finish("web").At(72*sec).Pod("new", ofSet, elsewhere),
		"its new pod was too slow, and the node's deadline leaves no more time": replacedAt(draining(story.Serving).Deadline(2*mnt), 90*sec),
	} {
		for _, s := range []*story.Story{s, s.Recorded()} {
			o := obituaryOf(t, s)
			assert.Empty(t, detailsOf(o, rules.Surge), reason)
			i := slices.IndexFunc(o.Findings, func(f rules.Finding) bool { return f.Rule == rules.WorkloadOutage })
			assert.Contains(t, o.Findings[i].Next, "surge cannot prevent this: "+reason)
		}
	}
}

func TestASurgedPodIsNoOutageAndNoBlocker(t *testing.T) {
	for name, s := range map[string]*story.Story{
		"with its Deployment watched": story.New().Deployment().Pod("web", story.Serving).At(mnt).Delete(),
		"from the pods alone":         draining(story.Serving),
		"under a cordon":              story.Unmanaged().Pod("web", story.Serving).At(mnt).Cordon(true),
	} {
		t.Run(name, func(t *testing.T) {
			s.EditPod("web", story.Surged(mnt)).Event("FailedDraining", "Failed to drain node, evicting pod shop/web violates a PDB").At(80 * sec)
			o := obituaryOf(t, s)
			require.NotNil(t, o.DrainWait)
			assert.Equal(t, rules.HeldBySurge, o.DrainWait.Blockers[0].Reason)
			assert.False(t, o.Pods[0].Blocked || o.Pods[0].DoNotDisrupt)
			assert.Len(t, o.SurgedPods(), 1)
			assert.Equal(t, []string{"done: hold the eviction of shop/web until another pod is ready"}, detailsOf(o, rules.Surge))

			o = obituaryOf(t, s.Pod("new", story.Serving, elsewhere).At(90*sec).Evict("web").Finish("web").At(5*mnt))
			assert.Empty(t, o.Findings)
			assert.Empty(t, o.SurgedPods())
			require.Len(t, o.Impact, 1)
			assert.True(t, o.Impact[0].Recovered)
		})
	}
}

func TestAHoldThatRanOutIsStillAnOutage(t *testing.T) {
	s := draining(story.Serving).EditPod("web", story.Surged(mnt)).At(6 * mnt).Evict("web").Finish("web").At(9 * mnt)
	found := outagesIn(t, s)
	require.Len(t, found, 1)
	assert.Contains(t, found[0].Message, "down for at least 3m")
}

func TestPreStop(t *testing.T) {
	given := func(p *corev1.Pod) { p.Annotations[kube.PreStopAnnotation] = "5s" }
	hooked := func(p *corev1.Pod) {
		p.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{}}
	}
	of := func(options ...story.PodOption) []string {
		return detailsOf(obituaryOf(t, draining(options...).Evict("web").Recorded()), rules.PreStop)
	}
	assert.Equal(t, []string{"withheld: keep the last requests to shop/web from failing, with a preStop sleep (the action is off)"},
		of(story.Serving))
	assert.Equal(t, []string{"done: " + rules.PreStop.What}, of(story.Serving, hooked, given))
	assert.Empty(t, of(story.Serving, hooked))
	assert.Empty(t, of(story.Serving, func(p *corev1.Pod) { p.Spec.Containers = []corev1.Container{{Name: "web"}} }),
		"the recordings of 0.1.0 do not show hooks")
}

func TestDrainTolerating(t *testing.T) {
	s := draining(story.Serving, story.TolerateAll).Terminate().At(70*sec).ShutDown().Kill("web", false).
		At(100*sec).Pod("new", story.Serving, elsewhere)
	assert.Equal(t, []string{"withheld: evict shop/web (down for 30s) before the node goes (the action is off)"},
		detailsOf(obituaryOf(t, s), rules.DrainTolerating))
	assert.Contains(t, outagesIn(t, s)[0].Next, "enforce drain-tolerating and surge")

	ofJob := func(p *corev1.Pod) { p.Spec.RestartPolicy = corev1.RestartPolicyNever }
	bare := func(p *corev1.Pod) { p.OwnerReferences = nil }
	for _, kind := range []story.PodOption{ofJob, bare} {
		assert.Empty(t, detailsOf(obituaryOf(t, draining(story.TolerateAll, kind)), rules.DrainTolerating), "it may yet finish")
	}

	keeper := func(p *corev1.Pod) { p.Labels[kube.KeeperLabel], p.OwnerReferences = "drain-tolerating", nil }
	kept := draining(story.Serving, story.TolerateAll).Pod("nodeobit-drain-tolerating-0a1b2c3d4e", keeper).Evict("web")
	assert.Equal(t, []string{"done: evict shop/web before the node goes"}, detailsOf(obituaryOf(t, kept), rules.DrainTolerating))
}

func TestAKeeperPodIsNoWorkload(t *testing.T) {
	keeper := func(p *corev1.Pod) { p.Labels[kube.KeeperLabel], p.OwnerReferences = "await-balancers", nil }
	s := story.New().At(mnt).Choose("Empty").Delete().Pod("keeper", keeper, story.DoNotDisrupt).At(90 * sec)
	assert.Equal(t, rules.KeepsNode, obituaryOf(t, s).DrainWait.Blockers[0].Reason)

	o := obituaryOf(t, s.At(2*mnt).DeletePod("keeper", 1).Finish("keeper").Terminate().At(3*mnt).Gone())
	assert.Empty(t, o.Findings)
	assert.False(t, slices.ContainsFunc(o.Steps, func(step lifecycle.Step) bool { return step.Name == lifecycle.StepEvict }))
	assert.Empty(t, detailsOf(o, rules.AwaitBalancers), "the node was kept for long enough")
}

func TestAHoldSaysWhatTheReplacementWaitsFor(t *testing.T) {
	s := draining(story.Serving).EditPod("web", story.Surged(mnt)).Pod("new", story.Serving, unschedulable).At(80 * sec)
	held := obituaryOf(t, s).DrainWait.Blockers[0]
	assert.Equal(t, rules.HeldBySurge, held.Reason)
	assert.Contains(t, held.Why, "; its new pod shop/new has no node")
	assert.Contains(t, held.Next, "kubectl describe pod -n shop new")
}

func TestAKeeperPodAloneShowsNoEviction(t *testing.T) {
	keeper := func(p *corev1.Pod) { p.OwnerReferences, p.Labels[kube.KeeperLabel] = nil, "drain-tolerating" }
	s := draining(story.Serving, story.TolerateAll).Pod("nodeobit-drain-tolerating-1", keeper).At(70 * sec)
	assert.Equal(t, []string{"done: keep the node until shop/web can be evicted"}, detailsOf(obituaryOf(t, s), rules.DrainTolerating))
	assert.Equal(t, []string{"done: evict shop/web before the node goes"}, detailsOf(obituaryOf(t, s.Evict("web")), rules.DrainTolerating))
}
