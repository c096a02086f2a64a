package cluster_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeobit/nodeobit/test/internal/helm"
	"github.com/nodeobit/nodeobit/test/internal/rig"
)

// assertPolicyConfines asks, as a dry run, for writes that the roles of all actions allow and that no action makes.
func assertPolicyConfines(t *testing.T, c *rig.Cluster, healthy *rig.Node) {
	config, err := clientcmd.BuildConfigFromFlags("", c.ServiceAccountKubeconfig(helm.Name, "nodeobit"))
	require.NoError(t, err)
	as, err := client.New(config, client.Options{DryRun: new(true)})
	require.NoError(t, err)
	ctx, node, pods := t.Context(), healthy.Object(), healthy.Pods()
	pod := &pods[slices.IndexFunc(pods, func(p corev1.Pod) bool { return p.DeletionTimestamp == nil })]
	webhook := &admissionv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "nodeobit-webhook"}}
	replace := func(object client.Object, path, value string) error {
		return as.Patch(ctx, object,
			client.RawPatch(types.JSONPatchType, []byte(`[{"op": "add", "path": "`+path+`", "value": `+value+`}]`)))
	}
	event := &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: rig.Namespace, Name: "other"}, Reason: "Killing",
		InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: rig.Namespace, Name: "other"},
	}
	other := rig.App{Name: "other"}.Deployment().Spec.Template
	other.Namespace, other.Name, other.Labels["nodeobit.dev/keeper"] = helm.Name, "other", "await-balancers"
	keeper := keeperPods(c)[0]
	other.Spec.SecurityContext, other.Spec.Containers[0].SecurityContext = keeper.Spec.SecurityContext, keeper.Spec.Containers[0].SecurityContext
	for write, err := range map[string]error{
		"a pod's image":           replace(pod, "/spec/containers/0/image", `"other"`),
		"a pod's label":           replace(pod, "/metadata/labels/other", `"x"`),
		"a pod's owner":           replace(pod, "/metadata/ownerReferences", "[]"),
		"a pod's do-not-disrupt":  as.Patch(ctx, pod, mergePatch(`{"metadata": {"annotations": {"karpenter.sh/do-not-disrupt": "true"}}}`)),
		"a pod's pre-stop":        as.Patch(ctx, pod, mergePatch(`{"metadata": {"annotations": {"nodeobit.dev/pre-stop": "1s"}}}`)),
		"a pod of another image":  as.Create(ctx, &corev1.Pod{ObjectMeta: other.ObjectMeta, Spec: other.Spec}),
		"a live node as leaving":  replace(node, "/metadata/labels/nodeobit.dev~1leaving", `"1"`),
		"deleting a running pod":  as.Delete(ctx, pod),
		"a node's label":          replace(node, "/metadata/labels/other", `"x"`),
		"a node's annotation":     replace(node, "/metadata/annotations/other", `"x"`),
		"a node's taint":          replace(node, "/spec/taints", `[{"key": "x", "effect": "NoExecute"}]`),
		"a cordon with no mark":   replace(node, "/spec/unschedulable", "true"),
		"a live node's finalizer": replace(node, "/metadata/finalizers", "[]"),
		"a node's conditions": as.Status().
			Patch(ctx, node, mergePatch(`{"status": {"conditions": [{"type": "Ready", "status": "False"}]}}`)),
		"a node's capacity":      as.Status().Patch(ctx, node, mergePatch(`{"status": {"capacity": {"cpu": "1"}}}`)),
		"a label, by the status": as.Status().Patch(ctx, node, mergePatch(`{"metadata": {"labels": {"other": "x"}}}`)),
		"a live node's Lease":    as.Delete(ctx, healthy.Lease()),
		"another's Event":        as.Create(ctx, event),
		"the webhook's target":   replace(webhook, "/webhooks/0/clientConfig/service/name", `"other"`),
		"the webhook's policy":   replace(webhook, "/webhooks/0/failurePolicy", `"Fail"`),
	} {
		if assert.ErrorContains(t, err, "ValidatingAdmissionPolicy 'nodeobit'", write) {
			assert.NotContains(t, err.Error(), "resulted in error", write)
		}
	}
	var all corev1.PodList
	c.List(&all)
	gated := &all.Items[slices.IndexFunc(all.Items, func(p corev1.Pod) bool { return len(p.Spec.SchedulingGates) > 0 })]
	assert.NoError(t, as.Patch(ctx, gated, mergePatch(`{"metadata": {"annotations": {"nodeobit.dev/pre-stop": null}}}`)), "a gate may stay")
	assert.NoError(t, as.Create(ctx, &coordinationv1.Lease{ObjectMeta: chartObject("probe")}), "a dry run of a Lease is the probe")
}
