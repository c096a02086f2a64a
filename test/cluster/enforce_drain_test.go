package cluster_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeobit/nodeobit/test/internal/kubelet"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

// The test writes the NodeClaims itself: today's Karpenter registers a node that lacks its startup taint.
func setRegistered(t *testing.T, c *rig.Cluster, node *rig.Node, registered metav1.ConditionStatus) {
	c.Apply(fmt.Sprintf(`
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata: {name: %s}
spec: {requirements: [], nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: default}}`, node.Name))
	status := fmt.Sprintf(`{"status": {"providerID": %q, "conditions": [
		{"type": "Registered", "status": %q, "reason": "Test", "message": "", "lastTransitionTime": %q}]}}`,
		node.Object().Spec.ProviderID, registered, time.Now().UTC().Format(time.RFC3339))
	claim := &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Name: node.Name}}
	require.NoError(t, c.Client.Status().Patch(t.Context(), claim, client.RawPatch(types.MergePatchType, []byte(status))))
	if registered == metav1.ConditionTrue {
		node.Update(func(n *corev1.Node) { n.Labels[karpv1.NodeRegisteredLabelKey] = "true" })
	}
}

func TestEnforceDrainFirst(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, rig.Options{})
	c.InstallKarpenterCRDs()
	nodeobit := c.StartNodeobit(rig.Run{Args: []string{"--enforce", "drain-first", "--registration-timeout", "45s"}})
	nodes := c.BootNodes(kubelet.Config{Name: "ours"}, kubelet.Config{Name: "theirs"}, kubelet.Config{Name: "guarded"},
		kubelet.Config{Name: "fourth"})
	ours, theirs, guarded, fourth := nodes[0], nodes[1], nodes[2], nodes[3]
	for _, node := range nodes {
		c.Deploy(pinnedApp(node, rig.App{Name: node.Name, StopTime: 2 * time.Second}))
	}
	c.Deploy(pinnedApp(guarded, rig.App{Name: "precious", DoNotDisrupt: true}))
	budget := c.BlockEviction(guarded.Name)
	theirs.Cordon()
	marked := func(node *rig.Node) bool {
		return metav1.HasAnnotation(node.Object().ObjectMeta, "nodeobit.dev/drain-first")
	}
	cordoned := func(node *rig.Node) bool { return node.Object().Spec.Unschedulable }

	for _, node := range nodes[:3] {
		setRegistered(t, c, node, metav1.ConditionFalse)
	}
	wait.Until(t, "the drains", func() bool { return len(ours.Pods()) == 0 && len(theirs.Pods()) == 0 && cordoned(guarded) })
	assert.Len(t, eventsWithReason(c, "NodeUnregistered", ours.Name), 1)
	setRegistered(t, c, fourth, metav1.ConditionFalse)
	for _, reason := range []string{"3 other nodes are being drained", "a PodDisruptionBudget does not allow it"} {
		wait.Until(t, reason, func() bool { return strings.Contains(nodeobit.Stderr(), reason) })
	}
	assert.False(t, marked(fourth))
	assert.Len(t, guarded.Pods(), 2)

	c.Delete(budget)
	setRegistered(t, c, ours, metav1.ConditionTrue)
	setRegistered(t, c, theirs, metav1.ConditionTrue)
	wait.Until(t, "the marks to move on", func() bool {
		return !marked(ours) && !marked(theirs) && cordoned(fourth) && len(guarded.Pods()) == 1
	})
	assert.False(t, cordoned(ours))
	assert.True(t, cordoned(theirs))
	assert.Equal(t, "precious", guarded.Pods()[0].Labels["app"])
	assert.Nil(t, guarded.Pods()[0].DeletionTimestamp)
	assert.Empty(t, nodeobit.Metrics()["nodeobit_disruption_info"], "our own writes open no disruption")

	nodeobit.Kill()
	cleaned := c.Exec("cleanup")
	require.Zero(t, cleaned.ExitCode, cleaned.Stderr)
	assert.False(t, cordoned(guarded) || marked(guarded) || cordoned(fourth) || marked(fourth))
	assert.True(t, cordoned(theirs))
}
