package watch

import (
	"context"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/nodeobit/nodeobit/enforcer/internal/codec"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// karpenterKind watches the version that its last list found served, and decodes only the fields that the model reads.
type karpenterKind struct {
	versions []*cache.ListWatch
	served   *cache.ListWatch
	// first is the version to try first: the newest, unless that used up the last list's time.
	first int
}

// listOf is a list of NodeClaims or of NodePools.
type listOf[T any] struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []T `json:"items"`
}

func (l *listOf[T]) DeepCopyObject() runtime.Object {
	clone := &listOf[T]{l.TypeMeta, *l.DeepCopy(), slices.Clone(l.Items)}
	for i := range l.Items {
		clone.Items[i] = *any(any(&l.Items[i]).(runtime.Object).DeepCopyObject()).(*T)
	}
	return clone
}

func newKarpenterKind[T any](config *rest.Config, transport *http.Client, resource, kind string) (*karpenterKind, error) {
	k := &karpenterKind{}
	for _, name := range kube.KarpenterVersions() {
		scheme, version := runtime.NewScheme(), schema.GroupVersion{Group: "karpenter.sh", Version: name}
		scheme.AddKnownTypes(version, kube.New(kind))
		scheme.AddKnownTypeWithName(version.WithKind(kind+"List"), &listOf[T]{})
		metav1.AddToGroupVersion(scheme, version)
		config := rest.CopyConfig(config)
		config.NegotiatedSerializer = codec.New(scheme, nil)
		client, err := clientFor(config, transport, version)
		if err != nil {
			return nil, err
		}
		k.versions = append(k.versions, cache.NewListWatchFromClient(client, resource, metav1.NamespaceAll, fields.Everything()))
	}
	return k, nil
}

// ListWithContext tries every version, since one can be declared and yet not work: Karpenter 0.37.1 and later
// declare v1, which fails without their conversion webhook. It reports "not found" only if all are missing.
func (k *karpenterKind) ListWithContext(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	if options.Continue != "" {
		return k.served.ListWithContext(ctx, options)
	}
	var failure error
	first := k.first
	k.first = 0
	for i := range k.versions {
		version := (first + i) % len(k.versions)
		k.served = k.versions[version]
		list, err := k.served.ListWithContext(ctx, options)
		if err == nil {
			return list, nil
		}
		if failure == nil || apierrors.IsNotFound(failure) {
			failure = err
		}
		if ctx.Err() != nil {
			k.first = version + 1
			break
		}
	}
	return nil, failure
}

func (k *karpenterKind) WatchWithContext(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
	return k.served.WatchWithContext(ctx, options)
}
