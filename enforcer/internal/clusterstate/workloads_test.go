package clusterstate

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

const uid = "0f8fad5b-d9cb-469f-a165-70867728950e"

var start = time.Unix(1_800_000_000, 0)

func newIndex() *Index {
	x := New(Scope{})
	x.Workloads, x.Owners = NewWorkloads(), NewOwners()
	return x
}

func see(t *testing.T, x *Index, c kube.Change) {
	c.Source.Watched = true
	o, err := kube.Translator{}.Translate(c)
	require.NoError(t, err)
	x.See(c, o)
}

func podOf(deployment, name string) *corev1.Pod {
	return &corev1.Pod{Spec: corev1.PodSpec{NodeName: "node"}, ObjectMeta: metav1.ObjectMeta{
		Namespace: "shop", Name: name, UID: uid, Labels: map[string]string{"pod-template-hash": "7d5bc796c"},
		OwnerReferences: []metav1.OwnerReference{{Kind: "ReplicaSet", Name: deployment + "-7d5bc796c", Controller: new(true)}},
	}}
}

func TestAPodIsFoundWhateverItsNameAndLeavesNothingBehind(t *testing.T) {
	long := strings.Repeat("a", 57)
	owners := map[string]string{
		"web-7d5bc796c-xr9jz": "web", "web-api-7d5bc796c-xr9jz": "web-api", "web-1d5bc796c-xr9jz": "web", long + "-xr9jz": long,
		"adopted": "web", "web-not-its-own": "db",
	}
	for _, isDeleted := range []bool{true, false} {
		x := newIndex()
		for name, owner := range owners {
			see(t, x, kube.Change{Seen: start, Type: watch.Added, Object: podOf("former", name)})
			see(t, x, kube.Change{Seen: start, Type: watch.Modified, Object: podOf(owner, name)})
		}
		for name, owner := range owners {
			d, r := x.Workloads.find(types.NamespacedName{Namespace: "shop", Name: name})
			require.NotNil(t, r, name)
			found, foundUID := x.Workloads.nameAndUID(r)
			assert.Equal(t, []string{owner, name, uid}, []string{d.name.Name, found, string(foundUID)})
			if isDeleted {
				see(t, x, kube.Change{Seen: start, Type: watch.Deleted, Object: podOf(owner, name)})
			}
		}
		if !isDeleted {
			see(t, x, kube.EndOfList("Pod", start.Add(time.Minute), start.Add(time.Minute)))
		}
		assert.Empty(t, x.Workloads.deployments)
		assert.Empty(t, x.Workloads.unusualOwners)
		assert.Zero(t, x.Workloads.templates.Len()+x.Workloads.nodes.Len())
	}
}

func TestAnOwnersUIDIsKnownOnlyWhileItExists(t *testing.T) {
	web := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: uid}}
	web.Spec.Replicas = new(int32(1))
	workload := lifecycle.Workload{Namespace: "shop", Kind: "Deployment", Name: "web"}
	later := start.Add(time.Minute)
	for _, end := range []kube.Change{{Seen: later, Type: watch.Deleted, Object: web}, kube.EndOfList("Deployment", later, later)} {
		x := newIndex()
		see(t, x, kube.Change{Seen: start, Type: watch.Added, Object: web})
		see(t, x, kube.EndOfList("StatefulSet", later, later))
		assert.EqualValues(t, uid, x.Owners.UIDOf(workload))
		assert.Empty(t, x.Owners.UIDOf(lifecycle.Workload{Namespace: "shop", Kind: "StatefulSet", Name: "web"}))
		see(t, x, end)
		assert.Empty(t, x.Owners.UIDOf(workload))
	}
}
