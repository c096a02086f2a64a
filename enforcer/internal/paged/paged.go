// Package paged lists a resource a page at a time, so that memory does not follow the size of the cluster.
package paged

import (
	"context"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"
)

const (
	pageSize = 250
	// pageTimeout bounds the wait for a server that hangs.
	pageTimeout = time.Minute
)

// Lister is the List method of a client.
type Lister[List runtime.Object] func(context.Context, metav1.ListOptions) (List, error)

// Each visits every item, and returns the version to watch from.
func Each[List, Item runtime.Object](ctx context.Context, list Lister[List], options metav1.ListOptions, visit func(Item)) (string, error) {
	var version atomic.Pointer[string] // the pager fetches in a goroutine of its own
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		ctx, cancel := context.WithTimeout(ctx, pageTimeout)
		defer cancel()
		page, err := list(ctx, options)
		if err == nil {
			version.Store(new(runtime.Object(page).(metav1.ListInterface).GetResourceVersion()))
		}
		return page, err
	})
	pages.PageSize, pages.PageBufferSize = pageSize, 0
	err := pages.EachListItem(ctx, options, func(item runtime.Object) error {
		visit(item.(Item))
		return nil
	})
	if err != nil {
		return "", err
	}
	return *version.Load(), nil
}
