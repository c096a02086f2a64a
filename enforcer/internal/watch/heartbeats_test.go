package watch

import (
	"context"
	"log/slog"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	apiwatch "k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// cachingServer stores a renewal every second. Its lists are consistent, and its watches come from a cache.
type cachingServer struct {
	// lag is how many seconds the cache is behind, and lastRenewal when the kubelet stopped.
	lag, lastRenewal atomic.Int64
}

func (s *cachingServer) leaseAt(second int64) *coordinationv1.Lease {
	if last := s.lastRenewal.Load(); last > 0 {
		second = min(second, last)
	}
	return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: "node", ResourceVersion: strconv.FormatInt(second, 10)}}
}

func (s *cachingServer) ListWithContext(context.Context, metav1.ListOptions) (runtime.Object, error) {
	lease := s.leaseAt(time.Now().Unix())
	return &coordinationv1.LeaseList{ListMeta: metav1.ListMeta{ResourceVersion: lease.ResourceVersion}, Items: []coordinationv1.Lease{*lease}}, nil
}

func (s *cachingServer) WatchWithContext(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
	events, sent := make(chan apiwatch.Event), options.ResourceVersion
	go func() {
		defer close(events)
		for left := *options.TimeoutSeconds; left > 0 && ctx.Err() == nil; left-- {
			time.Sleep(time.Second)
			if lease := s.leaseAt(time.Now().Unix() - s.lag.Load()); isOlder(sent, lease.ResourceVersion) {
				events <- apiwatch.Event{Type: apiwatch.Modified, Object: lease}
				sent = lease.ResourceVersion
			}
		}
	}()
	return apiwatch.NewProxyWatcher(events), nil
}

// follow runs in a bubble, where sleeping takes no time.
func (s *cachingServer) follow(t *testing.T, gaps *atomic.Int64) *Watcher {
	w := &Watcher{}
	leases := resource{ListerWatcherWithContext: s, name: "leases", kind: "Lease", heartbeats: true}
	w.streams = []*stream{{resource: leases, log: slog.New(slog.DiscardHandler), server: &w.server}}
	stopped := make(chan struct{})
	t.Cleanup(func() { <-stopped })
	go func() {
		defer close(stopped)
		w.Run(t.Context(), func(kube.Change) {}, func(_ string, from, _ time.Time) {
			if !from.IsZero() {
				gaps.Add(1)
			}
		})
	}()
	return w
}

func TestAServerWhoseCacheLagsIsNotCurrent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var server cachingServer
		var gaps atomic.Int64
		w := server.follow(t, &gaps)
		time.Sleep(4*watchTime + time.Second)
		require.NoError(t, w.Current())

		server.lag.Store(120)
		time.Sleep(watchTime + staleAfter)
		for range 30 { // also when renewals arrive again, two minutes late
			require.ErrorContains(t, w.Current(), "the watch of leases was last current")
			time.Sleep(10 * time.Second)
		}

		server.lag.Store(0)
		time.Sleep(2 * watchTime)
		require.NoError(t, w.Current())
		assert.EqualValues(t, 1, gaps.Load())
	})
}

func TestAClusterWhoseKubeletsAreAllDeadIsCurrent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var server cachingServer
		var gaps atomic.Int64
		server.lastRenewal.Store(time.Now().Unix() + 20)
		w := server.follow(t, &gaps)
		time.Sleep(10 * watchTime)
		require.NoError(t, w.Current())
		assert.Zero(t, gaps.Load())
	})
}
