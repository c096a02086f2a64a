package cluster_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

func TestSurgeUnderKubectlDrain(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, rig.Options{ControllerManagerFlags: servingControllers})
	protect(c)
	// The API server calls only the replica that does not lead.
	answering := process.FreeAddress(t)
	replica := func(address string) *rig.Nodeobit {
		return c.StartNodeobit(rig.Run{Args: []string{"--leader-elect", "--enforce", "surge", "--surge-limit", "40s",
			"--webhook-address", address, "--webhook-url", "https://" + answering}})
	}
	leader := replica(process.FreeAddress(t))
	wait.Until(t, "the lead", func() bool { return leader.Metrics().Sum("nodeobit_leader") == 1 })
	standby := replica(answering)
	waitForWebhook(t, leader)

	all := map[string]func(*testing.T, *rig.Cluster){}
	for name, run := range surgeScenarios(leader) {
		all[name] = func(t *testing.T, c *rig.Cluster) { run(t, bootIsland(t, c, name)) }
	}
	scenarios(t, c, all)
	require.False(t, t.Failed())

	t.Log("a quota that is full")
	full := bootIsland(t, c, "quota")
	c.Deploy(full.App)
	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: rig.Namespace, Name: "full"}}
	quota.Spec.Hard = corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1")}
	c.Create(quota)
	wait.Until(t, "the quota to count", func() bool { return c.Get(quota) && len(quota.Status.Used) > 0 })
	assert.Contains(t, c.Exec("check", "-o", "json").Stdout, "a ResourceQuota has no room")
	full.isLetGoAtOnce(leader, "a ResourceQuota has no room")
	c.Delete(quota)

	t.Log("check while it works, and during a pause")
	paused := bootIsland(t, c, "paused")
	c.Deploy(paused.App)
	assert.NotRegexp(t, "shop/paused has one ready replica|whether nodeobit is running", c.Exec("check", "-o", "json").Stdout)
	pause := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "nodeobit-pause"}}
	c.Create(pause)
	assert.Regexp(t, "shop/paused has one ready replica.*\\n.*actions are paused: `kubectl -n default delete configmap nodeobit-pause`",
		c.Exec("check", "-o", "json").Stdout)
	assert.Contains(t, c.Exec("check").Stdout, "No workload is protected now, since nodeobit's actions are paused.")
	c.Delete(pause)

	t.Log("the leader is killed between the refusal and the surge")
	killed, off, removed := bootIsland(t, c, "killed"), bootIsland(t, c, "off"), bootIsland(t, c, "removed")
	c.Deploy(killed.App)
	mustKeepServing(t, c, killed.Name)
	leader.Kill()
	killed.from.Drain()
	assert.Empty(t, surgedPods(c, killed.Name))

	t.Log("nodeobit is gone, and then cleaned up after")
	old := removed.stuckInSurge()
	standby.Kill()
	assert.Contains(t, c.Exec("cleanup", "--dry-run").Stdout, "withheld  surge removed-from: leave shop/"+old.Name+" to its ReplicaSet again")
	require.Zero(t, c.Exec("cleanup", "--only", "surge").ExitCode)
	removed.waitHandedBack(old)
	removed.from.Evict()
	assert.False(t, slices.ContainsFunc(removed.from.Pods(), isUndisturbed), "with nodeobit down, an eviction passes")

	wait.Until(t, "check to see that nobody leads", func() bool {
		return strings.Contains(c.Exec("check", "-o", "json").Stdout, "get surge to work again, since nodeobit has had no leader since")
	})

	t.Log("nodeobit comes back with surge off")
	brief := c.StartNodeobit(rig.Run{Args: []string{"--enforce", "surge", "--surge-limit", "10s",
		"--webhook-address", answering, "--webhook-url", "https://" + answering}})
	waitForWebhook(t, brief)
	assert.Regexp(t, `not known +whether nodeobit is running`, c.Exec("check").Stdout, "the old Lease is not this run's")
	old = off.stuckInSurge()
	brief.Kill()
	c.StartNodeobit(rig.Run{})
	off.waitHandedBack(old)
}

func isUndisturbed(p corev1.Pod) bool { return p.DeletionTimestamp == nil }

func surgeScenarios(leader *rig.Nodeobit) map[string]func(*testing.T, *island) {
	return map[string]func(*testing.T, *island){
		"two-at-once": func(t *testing.T, i *island) {
			deployment, other := i.c.Deploy(i.App), i.boot(i.Name, "other")
			i.from.Cordon()
			i.to.Cordon()
			i.c.Update(deployment, func() { deployment.Spec.Replicas = new(int32(2)) })
			i.c.WaitReadyPods(i.Name, 2)
			i.from.Uncordon()
			i.to.Uncordon()
			mustKeepServing(t, i.c, i.Name)
			var drains sync.WaitGroup
			drains.Go(i.from.Drain)
			drains.Go(other.Drain)
			drains.Wait()
			i.c.WaitReadyPods(i.Name, 2)
			assert.Empty(t, surgedPods(i.c, i.Name))
		},
		"autoscaler": func(t *testing.T, i *island) {
			i.c.Deploy(i.App)
			mustKeepServing(t, i.c, i.Name)
			i.from.Update(func(n *corev1.Node) {
				n.Spec.Taints = []corev1.Taint{
					{Key: "ToBeDeletedByClusterAutoscaler", Value: fmt.Sprint(time.Now().Unix()), Effect: corev1.TaintEffectNoSchedule},
				}
			})
			wait.Until(t, "the scale-down", func() bool { return i.from.Evict() == 0 })
		},
		"dry-run": func(t *testing.T, i *island) {
			i.c.Deploy(i.App)
			i.from.Cordon()
			eviction := &policyv1.Eviction{
				ObjectMeta:    metav1.ObjectMeta{Namespace: rig.Namespace, Name: i.c.Pods(i.Name)[0].Name},
				DeleteOptions: &metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}},
			}
			wait.Until(t, "a refusal", func() bool {
				return apierrors.IsTooManyRequests(i.c.Clientset.CoreV1().Pods(rig.Namespace).EvictV1(t.Context(), eviction))
			})
			wait.Never(t, 5*time.Second, "a surge", func() bool { return len(surgedPods(i.c, i.Name)) > 0 })
		},
		"cancelled": func(t *testing.T, i *island) {
			old := i.stuckInSurge()
			mustKeepServing(t, i.c, i.Name)
			i.from.Uncordon()
			i.waitHandedBack(old)
		},
		"abandoned": func(t *testing.T, i *island) {
			old := i.stuckInSurge()
			mustKeepServing(t, i.c, i.Name)
			i.waitHandedBack(old)
		},
		"never-ready": func(t *testing.T, i *island) {
			i.stuckInSurge()
			replacement := i.to.Pods()[0]
			i.from.Drain()
			require.Len(t, i.c.Pods(i.Name), 1)
			assert.Equal(t, replacement.UID, i.c.Pods(i.Name)[0].UID, "what the replacement has done so far is kept")
		},
		"rolled": func(t *testing.T, i *island) {
			i.stuckInSurge()
			mustKeepServing(t, i.c, i.Name)
			i.to.SetFault(i.Name, "")
			i.editDeployment(func(d *appsv1.Deployment) { d.Spec.Template.Spec.Containers[0].Image = "example.test/app:2" })
			wait.Until(t, "the new revision's pod", func() bool { return slices.ContainsFunc(i.to.Pods(), isOfNewImage) })
			i.from.Uncordon()
			wait.Until(t, "the rollout", func() bool { return len(i.c.Pods(i.Name)) == 1 && isOfNewImage(i.c.Pods(i.Name)[0]) })
		},
		"scaled-to-0": func(t *testing.T, i *island) {
			i.stuckInSurge()
			i.editDeployment(func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32(0)) })
			wait.Until(t, "the pods to go", func() bool { return len(i.c.Pods(i.Name)) == 0 })
			assert.Contains(t, leader.Stderr(), "its Deployment wants no pod")
		},
		"deleted": func(t *testing.T, i *island) {
			i.stuckInSurge()
			i.c.Delete(i.Deployment())
			wait.Until(t, "the pods to go", func() bool { return len(i.c.Pods(i.Name)) == 0 })
		},
		"recreate": func(_ *testing.T, i *island) {
			deployment := i.Deployment()
			deployment.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
			i.c.Create(deployment)
			i.isLetGoAtOnce(leader, "its strategy is Recreate")
		},
		"no-probe": func(_ *testing.T, i *island) {
			i.StartTime = 0
			i.c.Deploy(i.App)
			i.to.Cordon()
			i.isLetGoAtOnce(leader, "it has no readiness probe")
		},
	}
}

func isOfNewImage(p corev1.Pod) bool { return p.Spec.Containers[0].Image == "example.test/app:2" }

func (i *island) editDeployment(edit func(*appsv1.Deployment)) {
	deployment := i.Deployment()
	i.c.Update(deployment, func() { edit(deployment) })
}

func (i *island) isLetGoAtOnce(leader *rig.Nodeobit, reason string) {
	i.c.WaitReadyPods(i.Name, 1)
	i.from.Cordon()
	i.from.Evict()
	assert.False(i.t, slices.ContainsFunc(i.from.Pods(), isUndisturbed))
	wait.Until(i.t, "the reason", func() bool {
		return strings.Contains(leader.Stderr(), "prevent the outage of shop/"+i.Name+" ("+reason)
	})
}
