package cli

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"

	"github.com/nodeobit/nodeobit/cmd/internal/check"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// pageTimeout bounds one request for 500 objects.
const pageTimeout = time.Minute

// listCluster lists what the checks read, a page at a time. It tells skip of what it goes on without.
func listCluster(ctx context.Context, config *rest.Config, add func(kube.Change), skip func(omission)) error {
	config.Timeout = pageTimeout
	custom, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	config.ContentType = runtime.ContentTypeProtobuf
	builtIn, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	l := lister{add}
	if err := l.list(ctx, "Node", "", pages(builtIn.CoreV1().Nodes().List)); err != nil {
		return err
	}
	if err := l.listNodeClaims(ctx, custom); err != nil {
		return err
	}
	if err := l.list(ctx, "Pod", "", pages(builtIn.CoreV1().Pods("").List)); err != nil {
		return err
	}
	if err := l.list(ctx, "PodDisruptionBudget", "", pages(builtIn.PolicyV1().PodDisruptionBudgets("").List)); err != nil {
		return err
	}
	// Events about cluster-scoped objects land in this namespace.
	events := builtIn.CoreV1().Events(metav1.NamespaceDefault)
	if err := l.list(ctx, "Event", "reason="+check.BlockedReason, pages(events.List)); err != nil {
		skip(omission{sentence: fmt.Sprintf("checking without Karpenter's own reasons: %v", err)})
	}
	return nil
}

// listNodeClaims tries every version, since Karpenter 0.37.1 and later declare v1, which fails without their conversion
// webhook. A cluster that serves none has no Karpenter.
func (l lister) listNodeClaims(ctx context.Context, client dynamic.Interface) error {
	var failure error
	for _, version := range kube.NodeClaimVersions() {
		claims := client.Resource(schema.GroupVersionResource{Group: "karpenter.sh", Version: version, Resource: "nodeclaims"})
		err := l.list(ctx, "NodeClaim", "", pages(claims.List))
		if err == nil {
			return nil
		}
		if failure == nil && !apierrors.IsNotFound(err) {
			failure = err
		}
	}
	return failure
}

func pages[List runtime.Object](list func(context.Context, metav1.ListOptions) (List, error)) *pager.ListPager {
	return pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return list(ctx, options)
	})
}

type lister struct{ add func(kube.Change) }

func (l lister) list(ctx context.Context, kind, fields string, p *pager.ListPager) error {
	began := time.Now()
	err := p.EachListItemWithAlloc(ctx, metav1.ListOptions{FieldSelector: fields}, func(item runtime.Object) error {
		object := item.(kube.Object)
		if custom, ok := item.(*unstructured.Unstructured); ok {
			object = kube.New(kind)
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(custom.Object, object); err != nil {
				return err
			}
		}
		l.add(kube.Change{Seen: time.Now().UTC(), Type: watch.Added, Object: object})
		return nil
	})
	if err != nil {
		return fmt.Errorf("listing %ss: %w", kind, err)
	}
	l.add(kube.EndOfList(kind, began, time.Now().UTC()))
	return nil
}
