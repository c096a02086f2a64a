package cluster_test

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeobit/nodeobit/test/internal/kubelet"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

var servingControllers = []string{"--controllers=endpointslice-controller,resourcequota-controller"}

func protect(c *rig.Cluster) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: rig.Namespace}}
	c.Update(namespace, func() { metav1.SetMetaDataLabel(&namespace.ObjectMeta, "nodeobit.dev/protect", "true") })
}

func waitForWebhook(t *testing.T, leader *rig.Nodeobit) {
	t.Helper()
	wait.Until(t, "the probe", func() bool { return leader.Metrics().Sum("nodeobit_webhook_reachable") == 1 })
}

// mustKeepServing gives the app a Service, and fails the test if that ever has no ready endpoint from now on.
func mustKeepServing(t *testing.T, c *rig.Cluster, app string) {
	t.Helper()
	c.Create(&corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: rig.Namespace, Name: app},
		Spec:       corev1.ServiceSpec{Selector: map[string]string{"app": app}, Ports: []corev1.ServicePort{{Port: 80}}},
	})
	ofApp, slicesNow := client.MatchingLabels{discoveryv1.LabelServiceName: app}, &discoveryv1.EndpointSliceList{}
	wait.Until(t, "an endpoint of "+app, func() bool {
		c.List(slicesNow, ofApp)
		return len(slicesNow.Items) == 1 && hasReadyEndpoint(&slicesNow.Items[0])
	})
	changes, err := c.Client.Watch(t.Context(), slicesNow, ofApp,
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: slicesNow.ResourceVersion}})
	require.NoError(t, err)
	var watching sync.WaitGroup
	watching.Go(func() {
		for change := range changes.ResultChan() {
			if slice, isSlice := change.Object.(*discoveryv1.EndpointSlice); isSlice {
				assert.True(t, hasReadyEndpoint(slice), "the Service %s lost its last ready endpoint", app)
			}
		}
		assert.Error(t, t.Context().Err(), "the watch of %s's endpoints ended early", app)
	})
	t.Cleanup(watching.Wait)
}

func hasReadyEndpoint(slice *discoveryv1.EndpointSlice) bool {
	return slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return *e.Conditions.Ready })
}

// surgedPods are those of the app that carry surge's annotation, or are not their ReplicaSet's, and are not being deleted.
func surgedPods(c *rig.Cluster, app string) []corev1.Pod {
	return slices.DeleteFunc(c.Pods(app), func(p corev1.Pod) bool {
		owner := metav1.GetControllerOf(&p)
		isUntouched := owner != nil && owner.Kind == "ReplicaSet" && !metav1.HasAnnotation(p.ObjectMeta, "nodeobit.dev/surge") &&
			!metav1.HasAnnotation(p.ObjectMeta, "karpenter.sh/do-not-disrupt")
		return isUntouched || p.DeletionTimestamp != nil
	})
}

func keeperPods(c *rig.Cluster) []corev1.Pod {
	var pods corev1.PodList
	c.List(&pods, client.HasLabels{"nodeobit.dev/keeper"})
	return slices.DeleteFunc(pods.Items, func(p corev1.Pod) bool { return p.DeletionTimestamp != nil })
}

// island is an app with nodes of its own, so that scenarios do not meet.
type island struct {
	t *testing.T
	c *rig.Cluster
	rig.App
	// from has its pods, and to is empty.
	from, to *rig.Node
}

func bootIsland(t *testing.T, c *rig.Cluster, name string) *island {
	i := &island{t: t, c: c}
	i.from, i.to = i.boot(name, "from"), i.boot(name, "to")
	i.App = rig.App{Name: name, On: i.from, StartTime: 2 * time.Second, Edit: func(pod *corev1.PodTemplateSpec) {
		pod.Spec.NodeSelector = map[string]string{"island": name}
	}}
	return i
}

func (i *island) boot(app, node string) *rig.Node {
	return i.c.BootNodes(kubelet.Config{Name: app + "-" + node, Labels: map[string]string{"island": app}})[0]
}

// stuckInSurge has a drain ask once for the app's only pod, whose replacement does not turn ready. It returns that pod.
func (i *island) stuckInSurge() corev1.Pod {
	i.c.Deploy(i.App)
	i.to.SetFault(i.Name, kubelet.CrashLoop)
	old := i.c.Pods(i.Name)[0]
	i.from.Cordon()
	i.from.Evict()
	wait.Until(i.t, "the replacement of "+i.Name, func() bool { return len(i.to.Pods()) == 1 })
	require.Equal(i.t, "Deployment", metav1.GetControllerOf(&surgedPods(i.c, i.Name)[0]).Kind)
	return old
}

// waitHandedBack waits until the pod is the app's only one again, and as it was.
func (i *island) waitHandedBack(old corev1.Pod) {
	wait.Until(i.t, "the hand-back", func() bool { return len(surgedPods(i.c, i.Name)) == 0 && len(i.c.Pods(i.Name)) == 1 })
	now := i.c.Pods(i.Name)[0]
	assert.Equal(i.t, old.UID, now.UID)
	assert.Equal(i.t, old.OwnerReferences, now.OwnerReferences)
	assert.Equal(i.t, old.Annotations, now.Annotations)
}
