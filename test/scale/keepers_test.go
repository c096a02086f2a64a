package scale_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"
)

const keeperPoll = 20 * time.Millisecond

// keepers plays the kubelets and Karpenter for nodeobit's keeper pods.
type keepers struct{ onNode sync.Map }

// followKeepers removes each keeper pod once it is deleted, until the step ends.
func (f *fleet) followKeepers(b *testing.B) *keepers {
	k := &keepers{}
	f.watchPods(b, ownNamespace, "", func(ctx context.Context, change watch.EventType, pod *corev1.Pod) {
		if change == watch.Deleted {
			k.onNode.Delete(pod.Spec.NodeName)
			return
		}
		k.onNode.Store(pod.Spec.NodeName, true)
		if pod.DeletionTimestamp != nil {
			assert.NoError(b, f.write(context.WithoutCancel(ctx), nil, pod))
		}
	})
	return k
}

// await returns once the node has none, as Karpenter's drain does.
func (k *keepers) await(ctx context.Context, node string) {
	for _, isKept := k.onNode.Load(node); isKept && ctx.Err() == nil; _, isKept = k.onNode.Load(node) {
		time.Sleep(keeperPoll)
	}
}
