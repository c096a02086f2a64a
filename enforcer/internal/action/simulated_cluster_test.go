package action

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

const shop = "shop"

// simulatedCluster is an API server with one Deployment, and the controllers that look after its pods.
type simulatedCluster struct {
	sync.Mutex
	random *rand.Rand
	// objects are by kind/name, and never changed in place. log has every change.
	objects map[string]kube.Object
	log     []kube.Change
	// wanted is by ReplicaSet, and revision names the newest.
	wanted   map[string]int
	revision string
	readyAt  map[string]time.Time
	// isBroken keeps new pods from turning ready, and isLocked is a budget that wants every replica.
	isBroken, isLocked bool
	// outages counts the evictions that took the last ready pod.
	outages int
}

func newSimulatedCluster(random *rand.Rand, replicas int32, nodes int) *simulatedCluster {
	c := &simulatedCluster{
		random: random, objects: map[string]kube.Object{}, wanted: map[string]int{}, revision: "web-a", readyAt: map[string]time.Time{},
	}
	for i := range nodes {
		c.put(&corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("node-", i), UID: "node", Finalizers: []string{disruptor.KarpenterFinalizer}},
			Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
		})
	}
	c.scale(replicas)
	return c
}

func keyOf(object kube.Object) string { return kube.KindOf(object).Kind + "/" + object.GetName() }

func (c *simulatedCluster) put(object kube.Object) {
	kind := watch.Modified
	if c.objects[keyOf(object)] == nil {
		kind = watch.Added
	}
	object.SetResourceVersion(strconv.Itoa(len(c.log) + 1))
	c.objects[keyOf(object)] = object
	c.log = append(c.log, kube.Change{Seen: time.Now(), Type: kind, Object: object, Source: lifecycle.Source{Watched: true}})
}

func (c *simulatedCluster) remove(object kube.Object) {
	delete(c.objects, keyOf(object))
	c.log = append(c.log, kube.Change{Seen: time.Now(), Type: watch.Deleted, Object: object, Source: lifecycle.Source{Watched: true}})
}

func allOf[T kube.Object](c *simulatedCluster) (objects []T) {
	for _, key := range slices.Sorted(maps.Keys(c.objects)) {
		if object, is := c.objects[key].(T); is {
			objects = append(objects, object)
		}
	}
	return objects
}

func (c *simulatedCluster) scale(replicas int32) {
	d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: shop, Name: "web", UID: "web"}}
	d.Spec.Replicas, d.Spec.Template.Spec.Containers = &replicas, []corev1.Container{{ReadinessProbe: &corev1.Probe{}}}
	c.put(d)
}

// replicas is -1 once the Deployment is deleted.
func (c *simulatedCluster) replicas() int {
	if d, exists := c.objects["Deployment/web"].(*appsv1.Deployment); exists {
		return int(*d.Spec.Replicas)
	}
	return -1
}

func (c *simulatedCluster) cordon(name string, isOn bool) {
	node := c.objects["Node/"+name].(*corev1.Node).DeepCopy()
	node.Spec.Unschedulable = isOn
	c.put(node)
}

func (c *simulatedCluster) isCordoned(name string) bool {
	return c.objects["Node/"+name].(*corev1.Node).Spec.Unschedulable
}

func serves(p *corev1.Pod) bool { return len(p.Status.Conditions) > 0 && p.DeletionTimestamp == nil }

func (c *simulatedCluster) serving() int {
	return len(slices.DeleteFunc(allOf[*corev1.Pod](c), func(p *corev1.Pod) bool { return !serves(p) }))
}

func (c *simulatedCluster) edit(pod *corev1.Pod, change func(*corev1.Pod)) {
	pod = pod.DeepCopy()
	change(pod)
	c.put(pod)
}

func (c *simulatedCluster) deletePod(pod *corev1.Pod) {
	c.edit(pod, func(p *corev1.Pod) { p.DeletionTimestamp = new(metav1.Now()) })
}

// evict does what the API server does once the webhook has let the request pass.
func (c *simulatedCluster) evict(name string) {
	pod, exists := c.objects["Pod/"+name].(*corev1.Pod)
	if !exists || pod.DeletionTimestamp != nil || c.isLocked && serves(pod) && c.serving() <= c.replicas() {
		return
	}
	c.deletePod(pod)
	if serves(pod) && c.serving() == 0 {
		c.outages++
	}
}

// control runs each controller once.
func (c *simulatedCluster) control() {
	c.rollOut()
	for _, pod := range allOf[*corev1.Pod](c) {
		owner := metav1.GetControllerOf(pod)
		_, hasReplicaSet := c.wanted[owner.Name]
		switch {
		case pod.DeletionTimestamp != nil && time.Since(pod.DeletionTimestamp.Time) > 3*time.Second:
			c.remove(pod)
		case pod.DeletionTimestamp != nil:
		case c.replicas() < 0 || owner.Kind == "ReplicaSet" && !hasReplicaSet:
			c.deletePod(pod)
		case !serves(pod) && !c.isBroken && time.Now().After(c.readyAt[pod.Name]):
			c.edit(pod, func(p *corev1.Pod) {
				p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}}
			})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.wanted)) {
		own := c.podsOf(name)
		if len(own) < c.wanted[name] {
			c.createPod(name)
		} else if len(own) > c.wanted[name] {
			c.deletePod(slices.MaxFunc(own, func(a, b *corev1.Pod) int {
				return cmp.Or(len(b.Status.Conditions)-len(a.Status.Conditions), a.CreationTimestamp.Compare(b.CreationTimestamp.Time))
			}))
		}
	}
	c.countBudget()
}

// rollOut scales an old ReplicaSet down as the new one's pods turn ready, and deletes it once it has none.
func (c *simulatedCluster) rollOut() {
	isUnready := func(p *corev1.Pod) bool { return !serves(p) }
	c.wanted[c.revision] = c.replicas()
	lacking := c.replicas() - len(slices.DeleteFunc(c.podsOf(c.revision), isUnready))
	for name := range c.wanted {
		if name != c.revision {
			c.wanted[name] = max(min(lacking, len(slices.DeleteFunc(c.podsOf(name), isUnready))), 0)
		}
		if c.replicas() < 0 || name != c.revision && len(c.podsOf(name)) == 0 {
			delete(c.wanted, name)
		}
	}
}

func (c *simulatedCluster) podsOf(replicaSet string) []*corev1.Pod {
	return slices.DeleteFunc(allOf[*corev1.Pod](c), func(p *corev1.Pod) bool {
		return p.DeletionTimestamp != nil || metav1.GetControllerOf(p).Name != replicaSet
	})
}

func ownedBy(kind, name string) []metav1.OwnerReference {
	return []metav1.OwnerReference{
		{APIVersion: "apps/v1", Kind: kind, Name: name, UID: types.UID(name), Controller: new(true), BlockOwnerDeletion: new(true)},
	}
}

func (c *simulatedCluster) createPod(replicaSet string) {
	nodes := slices.DeleteFunc(allOf[*corev1.Node](c), func(n *corev1.Node) bool { return n.Spec.Unschedulable })
	name := fmt.Sprintf("%s-%06x", replicaSet, c.random.IntN(1<<24))
	c.readyAt[name] = time.Now().Add(between(c.random, time.Second, 15*time.Second))
	c.put(&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: shop, Name: name, UID: types.UID(name), CreationTimestamp: metav1.Now(), OwnerReferences: ownedBy("ReplicaSet", replicaSet),
			Labels: map[string]string{"pod-template-hash": strings.TrimPrefix(replicaSet, "web-")},
		},
		Spec:   corev1.PodSpec{NodeName: nodes[c.random.IntN(len(nodes))].Name},
		Status: corev1.PodStatus{StartTime: new(metav1.Now())},
	})
}

func (c *simulatedCluster) countBudget() {
	status := policyv1.PodDisruptionBudgetStatus{ExpectedPods: int32(c.replicas()), DesiredHealthy: int32(c.replicas())}
	old, exists := c.objects["PodDisruptionBudget/web"].(*policyv1.PodDisruptionBudget)
	if c.isLocked && (!exists || old.Status.ExpectedPods != status.ExpectedPods) {
		c.put(&policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Namespace: shop, Name: "web"},
			Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}}, Status: status,
		})
	}
}

func between(random *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(random.Int64N(int64(most-least)))
}

func (c *simulatedCluster) between(least, most time.Duration) time.Duration {
	c.Lock()
	defer c.Unlock()
	return between(c.random, least, most)
}

// RoundTrip takes time on both ways, so that a client can be killed before its request, or before the answer.
func (c *simulatedCluster) RoundTrip(r *http.Request) (*http.Response, error) {
	time.Sleep(c.between(0, 300*time.Millisecond))
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	status, answer := c.answer(r)
	time.Sleep(c.between(0, 300*time.Millisecond))
	response := httptest.NewRecorder()
	response.Header().Set("Content-Type", "application/json")
	response.WriteHeader(status)
	if err := cmp.Or(json.NewEncoder(response).Encode(answer), r.Context().Err()); err != nil {
		return nil, err
	}
	return response.Result(), nil
}

func (c *simulatedCluster) answer(r *http.Request) (status int, answer any) {
	c.Lock()
	defer c.Unlock()
	name := path.Base(r.URL.Path)
	_, hasReplicaSet := c.wanted[name]
	pod, hasPod := c.objects["Pod/"+name].(*corev1.Pod)
	switch {
	case name == "pods":
		return http.StatusOK, map[string]any{"items": allOf[*corev1.Pod](c)}
	case hasReplicaSet:
		meta := metav1.ObjectMeta{Name: name, UID: types.UID(name), OwnerReferences: ownedBy("Deployment", "web")}
		return http.StatusOK, appsv1.ReplicaSet{ObjectMeta: meta}
	case hasPod && r.Method == http.MethodPatch:
		return c.patchPod(pod, r.Body), struct{}{}
	}
	return http.StatusNotFound, struct{}{}
}

func (c *simulatedCluster) patchPod(pod *corev1.Pod, body io.Reader) (status int) {
	before, _ := json.Marshal(pod)
	patch, _ := io.ReadAll(body)
	after, err := strategicpatch.StrategicMergePatch(before, patch, pod)
	patched := &corev1.Pod{}
	switch {
	case err != nil || json.Unmarshal(after, patched) != nil || len(patched.OwnerReferences) != 1:
		return http.StatusUnprocessableEntity
	case patched.ResourceVersion != pod.ResourceVersion || patched.UID != pod.UID:
		return http.StatusConflict
	}
	c.put(patched)
	return http.StatusOK
}
