package watch

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/randfill"

	"github.com/nodeobit/nodeobit/enforcer/internal/clusterstate"
	"github.com/nodeobit/nodeobit/enforcer/internal/codec"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// Every field is filled, so that one which gets a reader, and no place in its mask, fails this.
func TestAMaskedObjectSaysAllThatTheWholeOneDoes(t *testing.T) {
	translator, seen := kube.Translator{Disruptors: disruptor.BuiltIn()}, time.Unix(1_800_000_000, 0)
	for _, kind := range []string{"Pod", "Node", "Deployment", "StatefulSet"} {
		for seed := range int64(50) {
			object := kube.New(kind)
			filler(seed).Fill(object)
			object.SetName("name")
			object.GetObjectKind().SetGroupVersionKind(kube.KindOf(object))
			change := func(masks map[string]codec.Mask) kube.Change {
				return kube.Change{Seen: seen, Type: apiwatch.Modified, Object: decoded(t, object, masks), Source: lifecycle.Source{Watched: true}}
			}
			whole, masked, about := change(nil), change(masks()), fmt.Sprint(kind, " ", seed)
			want, err := translator.Translate(whole)
			require.NoError(t, err)
			got, _ := translator.Translate(masked)
			assert.Equal(t, want, got, about)
			assert.Equal(t, translator.Strip(whole), translator.Strip(masked), about)
			assert.Equal(t, readByActions(whole.Object), readByActions(masked.Object), about)
			assert.Less(t, masked.Object.(interface{ Size() int }).Size(), whole.Object.(interface{ Size() int }).Size(), about)
		}
	}
}

func filler(seed int64) *randfill.Filler {
	return randfill.NewWithSeed(seed).NilChance(0.2).NumElements(1, 2).Funcs(
		func(q *apiresource.Quantity, c randfill.Continue) {
			q.Set(c.Int63n(1000))
		},
		func(at *metav1.Time, c randfill.Continue) { *at = metav1.Unix(1_700_000_000+c.Int63n(1000), 0) },
		func(p *corev1.ContainerRestartPolicy, _ randfill.Continue) { *p = corev1.ContainerRestartPolicyAlways },
	)
}

func decoded(t *testing.T, object kube.Object, masks map[string]codec.Mask) kube.Object {
	info, _ := runtime.SerializerInfoForMediaType(codec.New(scheme.Scheme, masks).SupportedMediaTypes(), runtime.ContentTypeProtobuf)
	encoded, err := runtime.Encode(info.Serializer, object)
	require.NoError(t, err)
	read, err := runtime.Decode(info.Serializer, encoded)
	require.NoError(t, err)
	object, err = new(stream).decoded(read)
	require.NoError(t, err)
	return object
}

// readByActions is what the index reads beside the model.
func readByActions(object kube.Object) string {
	switch o := object.(type) {
	case *corev1.Pod:
		held, _ := clusterstate.Held(o)
		return fmt.Sprint(held, clusterstate.KeeperOf(o), o.Spec.SchedulingGates)
	case *corev1.Node:
		return fmt.Sprint(o.Status.NodeInfo.BootID, clusterstate.Scope{}.Excludes(o))
	case *appsv1.Deployment:
		pod := &o.Spec.Template.Spec
		use := map[corev1.ResourceName]int64{}
		for name, amount := range kube.QuotaUse(pod) {
			use[name] = amount.Value()
		}
		return fmt.Sprint(o.Spec.MinReadySeconds, kube.TellsReadiness(pod), kube.ClaimsOf(pod), use)
	}
	return ""
}
