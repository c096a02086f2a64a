package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"

	"github.com/nodeobit/nodeobit/cmd/internal/check"
	"github.com/nodeobit/nodeobit/internal/apiclient"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// pageTimeout bounds one request for 500 objects.
const pageTimeout = time.Minute

// checked is the part of [check.Cluster] that a lister fills.
type checked interface {
	Add(kube.Change)
	AddJSON(metav1.TypeMeta, []byte) bool
}

// lister lists what the checks read, a page at a time. It tells skip of what it goes on without.
type lister struct {
	builtIn apiclient.Interface
	custom  dynamic.Interface
	to      checked
	skip    func(omission)
}

func newLister(config *rest.Config, to checked, skip func(omission)) (l lister, err error) {
	l.to, l.skip, config.Timeout = to, skip, pageTimeout
	if l.custom, err = dynamic.NewForConfig(config); err != nil {
		return l, err
	}
	config.ContentType = runtime.ContentTypeProtobuf
	l.builtIn, err = apiclient.New(config)
	return l, err
}

func (l lister) mayListAll(ctx context.Context) bool {
	_, err := l.builtIn.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{Limit: 1})
	return !apierrors.IsForbidden(err)
}

// listCluster needs no permission outside the namespace, if one is named.
func (l lister) listCluster(ctx context.Context, namespace string, state *check.Cluster) error {
	core := l.builtIn.CoreV1()
	var unseen []string
	mayLack := func(what string, err error) error {
		if namespace == "" || !apierrors.IsForbidden(err) {
			return err
		}
		unseen = append(unseen, what)
		return nil
	}
	if err := mayLack("nodes", l.list(ctx, "Node", "", pages(core.Nodes().List))); err != nil {
		return err
	}
	if err := mayLack("nodeclaims", l.listKarpenters(ctx, "NodeClaim", "")); err != nil {
		return err
	}
	if err := l.list(ctx, "Pod", "", pages(core.Pods(namespace).List)); err != nil {
		return err
	}
	if err := l.list(ctx, "PodDisruptionBudget", "", pages(l.builtIn.PolicyV1().PodDisruptionBudgets(namespace).List)); err != nil {
		return err
	}
	if namespace == "" { // Events about cluster-scoped objects land in default
		if err := l.list(ctx, "Event", "reason="+kube.BlockedReason, pages(core.Events(metav1.NamespaceDefault).List)); err != nil {
			l.skip(omission{sentence: fmt.Sprintf("checking without Karpenter's own reasons: %v", err)})
		}
	}
	for _, kind := range check.OtherKinds() {
		if err := l.listOther(ctx, kind, namespace); apierrors.IsForbidden(err) {
			unseen = append(unseen, kind.Resource)
			state.Forbidden(kind)
		} else if err != nil && !apierrors.IsNotFound(err) {
			l.skip(omission{sentence: fmt.Sprintf("checking without %s: %v", kind.Resource, err)})
		}
	}
	if len(unseen) > 0 {
		l.skip(omission{sentence: "checking without what you may not list: " + strings.Join(unseen, ", ")})
	}
	return ctx.Err()
}

func (l lister) listOther(ctx context.Context, kind check.OtherKind, namespace string) error {
	add := func(item runtime.Object) error {
		object := item.(*unstructured.Unstructured)
		text, err := object.MarshalJSON()
		if err == nil {
			l.to.AddJSON(metav1.TypeMeta{Kind: kind.Kind, APIVersion: kind.GroupVersion().String()}, text)
		}
		return err
	}
	client := l.custom.Resource(kind.GroupVersionResource)
	switch {
	case kind.IsNamespaced:
		return pages(client.Namespace(namespace).List).EachListItem(ctx, metav1.ListOptions{}, add)
	case kind.Kind == "Namespace" && namespace != "": // a team may read its own
		own, err := client.Get(ctx, namespace, metav1.GetOptions{})
		if err != nil {
			return err
		}
		return add(own)
	}
	return pages(client.List).EachListItem(ctx, metav1.ListOptions{}, add)
}

// listKarpenters tries every version, since Karpenter 0.37.1 and later declare v1, which fails without their conversion
// webhook. A cluster that serves none has no Karpenter.
func (l lister) listKarpenters(ctx context.Context, kind, fields string) error {
	var failure error
	for _, version := range kube.KarpenterVersions() {
		objects := l.custom.Resource(schema.GroupVersionResource{Group: "karpenter.sh", Version: version, Resource: strings.ToLower(kind) + "s"})
		err := l.list(ctx, kind, fields, pages(objects.List))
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
		l.to.Add(kube.Change{Seen: time.Now().UTC(), Type: watch.Added, Object: object})
		return nil
	})
	if err != nil {
		return fmt.Errorf("listing %ss: %w", kind, err)
	}
	l.to.Add(kube.EndOfList(kind, began, time.Now().UTC()))
	return nil
}
