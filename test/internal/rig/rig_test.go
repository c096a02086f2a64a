package rig_test

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeobit/nodeobit/test/internal/kubelet"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m)) }

func TestKarpenterConsolidatesANode(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, rig.Options{Karpenter: true})
	node, spare := c.UnderutilizedNode()
	node.KeepInstance()

	c.Consolidate(node)
	assert.Equal(t, "Underutilized", node.Claim().StatusConditions().Get(karpv1.ConditionTypeDisruptionReason).Reason)
	node.WaitClaim(karpv1.ConditionTypeInstanceTerminating)
	assert.True(t, node.Claim().StatusConditions().IsTrue(karpv1.ConditionTypeConsolidatable, karpv1.ConditionTypeDrained))
	node.WaitNotReady()
	node.WaitUnknown()
	assert.GreaterOrEqual(t, countEvents(c, "NodeShutdown"), 4, "each DaemonSet's pod is rejected again and again")
	assert.Equal(t, 1, countEvents(c, "Shutdown"))

	node.RemoveInstance()
	node.WaitGone()
	wait.Until(t, "the Lease to be collected", func() bool { return node.Lease() == nil })
	c.WaitReadyPods("checkout", 2)
	assert.Len(t, spare.Pods(), 4)
}

func TestKarpenterCancelsThenReplacesADriftedNode(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, rig.Options{})
	c.StartKarpenter()
	nodes := c.LaunchNodes(2)
	node, lost := nodes[0], nodes[1]
	lost.PowerOff()

	node.StallDrift().Cancel()
	assert.Nil(t, node.Claim().DeletionTimestamp)

	node.Drift()
	assert.Equal(t, "Drifted", node.Claim().StatusConditions().Get(karpv1.ConditionTypeDisruptionReason).Reason)

	lost.WaitUnknown()
	lost.RemoveInstance()
	lost.DeleteClaim()
	lost.WaitGone()
	node.WaitGone()
	assert.Len(t, c.Nodes(), 1, "only the replacement is left")
}

func TestMachinesWithoutKarpenter(t *testing.T) {
	t.Parallel()
	shared := rig.Start(t, rig.Options{})
	shared.BootNode("spare")
	for name, story := range map[string]func(*testing.T, *rig.Cluster){
		"drain and reboot": drainAndReboot, "hang": hangAndRecover, "old kubelet": leakLease, "faults": breakPods, "shutdown": cutGrace,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			story(t, shared.For(t))
		})
	}
}

func drainAndReboot(t *testing.T, c *rig.Cluster) {
	node := c.BootNode("rebooted")
	c.Deploy(rig.App{Name: "web", Replicas: 3, On: node, StopTime: time.Second})
	budget := c.BlockEviction("web")
	node.Cordon()
	require.Equal(t, 3, node.Evict())
	assert.False(t, slices.ContainsFunc(node.Pods(), func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil }))
	c.Delete(budget)
	node.Drain()
	assert.Empty(t, node.Pods())
	node.Reboot()
}

func hangAndRecover(t *testing.T, c *rig.Cluster) {
	node := c.BootNode("hung")
	c.Deploy(rig.App{Name: "cache", On: node})
	node.Hang()
	node.WaitUnknown()
	node.Recover()
	node.WaitReady()
	c.WaitReadyPods("cache", 1)
	assert.Zero(t, c.Pods("cache")[0].Status.ContainerStatuses[0].RestartCount)
}

func leakLease(t *testing.T, c *rig.Cluster) {
	taints := []corev1.Taint{{Key: "reserved", Effect: corev1.TaintEffectNoSchedule}}
	nodes := c.BootNodes(kubelet.Config{Name: "old", Old: true, Taints: taints}, kubelet.Config{Name: "new", Taints: taints})
	for _, node := range nodes {
		require.Len(t, node.Lease().OwnerReferences, 1)
		node.Delete()
	}
	wait.Until(t, "only the old kubelet's Lease, with no owner", func() bool {
		leaked := nodes[0].Lease()
		return leaked != nil && len(leaked.OwnerReferences) == 0 && nodes[1].Lease() == nil
	})
}

func breakPods(t *testing.T, c *rig.Cluster) {
	node := bootReserved(c, "faulty")
	c.Deploy(rig.App{Name: "agent", On: node, TolerateAll: true})
	for fault, phase := range map[kubelet.Fault]corev1.PodPhase{kubelet.StayPending: corev1.PodPending,
		kubelet.CrashLoop: corev1.PodRunning} {
		node.BreakPods("agent", fault)
		wait.Until(t, "the fault "+string(fault), func() bool {
			pods := node.Pods()
			return len(pods) == 1 && pods[0].Status.Phase == phase && len(pods[0].Status.ContainerStatuses) == 1 &&
				pods[0].Status.ContainerStatuses[0].State.Waiting != nil
		})
	}
}

func cutGrace(t *testing.T, c *rig.Cluster) {
	node := bootReserved(c, "stopping")
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: rig.Namespace, Name: "ledger",
			Annotations: map[string]string{kubelet.StopTimeAnnotation: "1h"}},
		Spec: corev1.PodSpec{NodeName: node.Name, Containers: []corev1.Container{{Name: "ledger", Image: "example.test/app:1"}}},
	}
	c.Create(pod)
	wait.Until(t, "the pod to run", func() bool { return c.Get(pod) && pod.Status.Phase == corev1.PodRunning })
	node.ShutDown()
	wait.Until(t, "the pod to be killed", func() bool { return c.Get(pod) && pod.Status.Phase == corev1.PodFailed })
	assert.Equal(t, "Terminated", pod.Status.Reason)
	assert.EqualValues(t, 137, pod.Status.ContainerStatuses[0].State.Terminated.ExitCode)
	wait.Until(t, "the machine to switch off", node.Off)
}

func TestAccessAndRestart(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, rig.Options{})
	c.Create(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: rig.Namespace, Name: "robot"}})
	assert.True(t, apierrors.IsForbidden(listNodes(t, c.ServiceAccountKubeconfig(rig.Namespace, "robot"))))
	assert.True(t, apierrors.IsForbidden(listNodes(t, c.Kubeconfig(rig.NobodyUser))))

	kubeconfig, front := c.ProxiedKubeconfig(rig.NodeobitUser)
	require.NoError(t, listNodes(t, kubeconfig))
	for _, fail := range []func(){front.Hang, front.Refuse} {
		fail()
		require.Error(t, listNodes(t, kubeconfig))
		front.Resume()
	}
	c.APIServer.Restart()
	wait.Until(t, "the proxy to work again", func() bool { return listNodes(t, kubeconfig) == nil })
	assert.NotEmpty(t, c.Requests(rig.NodeobitUser))
	assert.Empty(t, c.Writes(rig.NodeobitUser))
	assert.Equal(t, "serviceaccounts", c.Writes(rig.AdminUser)[2].ObjectRef.Resource)

	configs := make([]kubelet.Config, 60)
	for i := range configs {
		configs[i].Name = fmt.Sprintf("worker-%d", i)
	}
	c.DaemonSet(rig.App{Name: "logs"})
	c.BootNodes(configs...)
	c.WaitReadyPods("logs", len(configs))
}

func bootReserved(c *rig.Cluster, name string) *rig.Node {
	return c.BootNodes(kubelet.Config{Name: name, Taints: []corev1.Taint{{Key: "reserved", Effect: corev1.TaintEffectNoSchedule}}})[0]
}

func countEvents(c *rig.Cluster, reason string) int {
	var events corev1.EventList
	c.List(&events, client.MatchingFields{"reason": reason})
	return len(events.Items)
}

func listNodes(t *testing.T, kubeconfig string) error {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	require.NoError(t, err)
	config.Timeout = 5 * time.Second
	_, err = kubernetes.NewForConfigOrDie(config).CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
	return err
}
