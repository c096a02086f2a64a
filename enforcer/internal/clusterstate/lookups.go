package clusterstate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

	"github.com/nodeobit/nodeobit/internal/apiclient"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

const checkTime = 15 * time.Second

// Lookups has the kinds that only some actions read, and whose history does not matter. An action asks for a kind as it is
// built. Until a kind is listed, it has no objects.
type Lookups struct {
	client                               apiclient.Interface
	namespaces, services, claims, quotas *lookup
}

type lookup struct {
	cache.SharedIndexInformer
	resource string
	source   *cache.ListWatch
}

// NewLookups watches nothing yet.
func NewLookups(client apiclient.Interface) *Lookups { return &Lookups{client: client} }

// follow keeps of each object its name, and what keep copies.
func follow[T any, P interface {
	*T
	kube.Object
}](l *Lookups, resource, selector string, keep func(to, from P)) *lookup {
	source := cache.NewFilteredListWatchFromClient(l.client.CoreV1().RESTClient(), resource, metav1.NamespaceAll,
		func(options *metav1.ListOptions) { options.LabelSelector = selector })
	informer := cache.NewSharedIndexInformer(source, runtime.Object(P(new(T))), 0,
		cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
	_ = informer.SetTransform(func(object any) (any, error) { // it fails only once the informer runs
		whole, isWhole := object.(P)
		if !isWhole {
			return object, nil
		}
		kept := P(new(T))
		kept.SetNamespace(whole.GetNamespace())
		kept.SetName(whole.GetName())
		kept.SetResourceVersion(whole.GetResourceVersion())
		keep(kept, whole)
		return kept, nil
	})
	return &lookup{informer, resource, source}
}

// WatchNamespaces is needed for [Lookups.IsProtected] and [Lookups.IsAnyProtected].
func (l *Lookups) WatchNamespaces() {
	l.namespaces = follow(l, "namespaces", kube.ProtectLabel+"=true", func(_, _ *corev1.Namespace) {})
}

// WatchServices is needed for [Lookups.IsSelected].
func (l *Lookups) WatchServices() {
	l.services = follow(l, "services", "", func(to, from *corev1.Service) { to.Spec.Selector = from.Spec.Selector })
}

// WatchRoom is needed for [Lookups.HasExclusive] and [Lookups.IsQuotaFull].
func (l *Lookups) WatchRoom() {
	l.claims = follow(l, "persistentvolumeclaims", "", func(to, from *corev1.PersistentVolumeClaim) {
		to.Spec.AccessModes = from.Spec.AccessModes
	})
	l.quotas = follow(l, "resourcequotas", "", func(to, from *corev1.ResourceQuota) { to.Spec, to.Status = from.Spec, from.Status })
}

func (l *Lookups) all() []*lookup {
	return slices.DeleteFunc([]*lookup{l.namespaces, l.services, l.claims, l.quotas}, func(one *lookup) bool { return one == nil })
}

// Check names the kinds that cannot be listed. An informer would only try for ever.
func (l *Lookups) Check(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	for _, one := range l.all() {
		if _, failure := one.source.ListWithContext(ctx, metav1.ListOptions{Limit: 1}); failure != nil {
			err = errors.Join(err, fmt.Errorf("an action needs to list and watch %s: %w", one.resource, failure))
		}
	}
	return err
}

// Run watches until the context ends.
func (l *Lookups) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, one := range l.all() {
		running.Go(func() { one.RunWithContext(ctx) })
	}
	running.Wait()
}

// IsProtected reports whether the namespace has the label.
func (l *Lookups) IsProtected(namespace string) bool {
	_, found, _ := l.namespaces.GetStore().GetByKey(namespace) // a store has no errors
	return found
}

// IsAnyProtected reports whether some namespace has the label.
func (l *Lookups) IsAnyProtected() bool { return len(l.namespaces.GetStore().ListKeys()) > 0 }

func anyIn[T any](one *lookup, namespace string, match func(T) bool) bool {
	objects, _ := one.GetIndexer().ByIndex(cache.NamespaceIndex, namespace) // the index exists
	return slices.ContainsFunc(objects, func(object any) bool { return match(object.(T)) })
}

// IsSelected reports whether a Service selects the pod.
func (l *Lookups) IsSelected(pod *corev1.Pod) bool {
	return anyIn(l.services, pod.Namespace, func(s *corev1.Service) bool {
		return len(s.Spec.Selector) > 0 && labels.ValidatedSetSelector(s.Spec.Selector).Matches(labels.Set(pod.Labels))
	})
}

// HasExclusive reports whether one of the claims is not known to be shared.
func (l *Lookups) HasExclusive(namespace string, claims []string) bool {
	return slices.ContainsFunc(claims, func(name string) bool {
		claim, found, _ := l.claims.GetStore().GetByKey(namespace + "/" + name)
		return !found || !kube.IsShared(claim.(*corev1.PersistentVolumeClaim))
	})
}

// IsQuotaFull reports whether the namespace has no room for a pod of that use.
func (l *Lookups) IsQuotaFull(namespace string, use QuotaUse) bool {
	return anyIn(l.quotas, namespace, func(quota *corev1.ResourceQuota) bool { return kube.IsFull(quota, use.List()) })
}
