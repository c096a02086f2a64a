package scale_test

import (
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeobit/nodeobit/test/internal/collector"
	"github.com/nodeobit/nodeobit/test/internal/rig"
)

const (
	evictionsPerSecond = 500
	baselinePerSecond  = 100
	evictionTime       = 20 * time.Second
)

// BenchmarkEvictions asks surge's webhook, as the API server would, about the pods of a fifth of the nodes. Those are all
// cordoned and have every replica of their Deployments, so one pod in ten is held, marked and surged.
func BenchmarkEvictions(b *testing.B) {
	for _, server := range []struct {
		name  string
		start func(*testing.B) *fleet
		// competes is true for a server that shares the cores with nodeobit at the same priority.
		competes bool
	}{{"light", startLightFleet, false}, {"real", startLargeFleet, false}, {"competing", startLargeFleet, true}} {
		var p99 time.Duration
		measure(b, server.name, func(b *testing.B) { p99 = server.start(b).evictions(b, server.competes) })
		assert.Less(b, p99, 20*time.Millisecond, "the p99 with the %s server", server.name)
	}
}

func (f *fleet) evictions(b *testing.B, serverCompetes bool) (p99 time.Duration) {
	f.growTo(b, *clusterSize)
	pods := f.cordonFifth(b)
	f.renewLeases(b)
	n := f.newNodeobit(b, collector.Start(b))
	n.Start()
	waitToLead(b, n)
	hook := f.waitForWebhook(b, n)
	empty := startEmptyHook(b)
	f.collectServerGarbage(b)
	if !serverCompetes {
		f.lowerServerPriority(b)
	}
	// This process holds the light server, and its own collector would stall the requests.
	runtime.GC()
	defer debug.SetGCPercent(debug.SetGCPercent(-1))

	var baseline sync.WaitGroup
	baseline.Go(func() {
		delays, _ := askSteadily(b, empty, pods, baselinePerSecond)
		b.ReportMetric(percentile(delays, 99).Seconds()*1000, "empty-p99-ms")
	})
	delays, held := askSteadily(b, hook, pods, evictionsPerSecond)
	baseline.Wait()
	p99 = percentile(delays, 99)
	b.ReportMetric(percentile(delays, 50).Seconds()*1000, "p50-ms")
	b.ReportMetric(p99.Seconds()*1000, "p99-ms")
	b.ReportMetric(peak(b, n.Process), "peak-MiB")
	writes := f.cluster.For(b).Writes(rig.NodeobitUser)
	patches := slices.DeleteFunc(writes, func(w rig.Request) bool { return w.ObjectRef.Resource != "pods" })
	b.ReportMetric(float64(len(patches)), "writes-of-pods")
	assert.InDelta(b, len(delays)/replicas, held, float64(len(delays))/50)
	return p99
}

// askSteadily returns the delays in order, and how many evictions were refused.
func askSteadily(b *testing.B, hook webhook, pods []metav1.ObjectMeta, perSecond int) (delays []time.Duration, held int64) {
	delays = make([]time.Duration, perSecond*int(evictionTime.Seconds()))
	var refused atomic.Int64
	var asking sync.WaitGroup
	start := time.Now()
	for i := range delays {
		// A request counts from when it was due, so that a stall cannot hide by delaying the next.
		due := start.Add(time.Duration(i) * time.Second / time.Duration(perSecond))
		time.Sleep(time.Until(due))
		asking.Go(func() {
			isAllowed, err := hook.askToEvict(&pods[i%len(pods)])
			delays[i] = time.Since(due)
			if assert.NoError(b, err) && !isAllowed {
				refused.Add(1)
			}
		})
	}
	asking.Wait()
	slices.Sort(delays)
	return delays, refused.Load()
}

func percentile(sorted []time.Duration, percent int) time.Duration {
	return sorted[len(sorted)*percent/100]
}

// cordonFifth returns the pods of those nodes, and gives them the ReplicaSets that surge reads.
func (f *fleet) cordonFifth(b *testing.B) (pods []metav1.ObjectMeta) {
	for number := range f.size / 5 {
		m := f.machine(number)
		node := m.newNode()
		node.Spec.Unschedulable = true
		objects := []client.Object{node}
		for slot := range workloadsPerNode {
			pod := m.newPod(slot, m)
			pods = append(pods, metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name})
			if number%replicas == 0 {
				objects = append(objects, m.newReplicaSet(slot))
			}
		}
		require.NoError(b, f.write(b.Context(), objects))
	}
	return pods
}
