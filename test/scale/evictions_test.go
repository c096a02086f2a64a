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
)

const (
	evictionsPerSecond = 500
	evictionTime       = 20 * time.Second
)

// BenchmarkEvictions asks surge's webhook, as the API server would, about the pods of a fifth of the nodes. Those are all
// cordoned and have every replica of their Deployments, so one pod in ten is held, marked and surged.
func BenchmarkEvictions(b *testing.B) {
	for _, server := range []struct {
		name  string
		start func(*testing.B) *fleet
	}{{"light", startLightFleet}, {"real", startLargeFleet}} {
		var p99 time.Duration
		measure(b, server.name, func(b *testing.B) { p99 = server.start(b).evictions(b) })
		assert.Less(b, p99, 20*time.Millisecond, "the p99 with the %s server", server.name)
	}
}

func (f *fleet) evictions(b *testing.B) (p99 time.Duration) {
	f.growTo(b, *clusterSize)
	pods := f.cordonFifth(b)
	f.renewLeases(b)
	n := f.newNodeobit(b, collector.Start(b))
	n.Start()
	waitToLead(b, n)
	hook := f.waitForWebhook(b, n)
	f.collectServerGarbage(b)

	delays := make([]time.Duration, evictionsPerSecond*int(evictionTime.Seconds()))
	// This process holds the light server, and its own collector would stall the requests.
	runtime.GC()
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	var held atomic.Int64
	var asking sync.WaitGroup
	start := time.Now()
	for i := range delays {
		// A request counts from when it was due, so that a stall cannot hide by delaying the next.
		due := start.Add(time.Duration(i) * time.Second / evictionsPerSecond)
		time.Sleep(time.Until(due))
		asking.Go(func() {
			isAllowed, err := hook.askToEvict(&pods[i%len(pods)])
			delays[i] = time.Since(due)
			if assert.NoError(b, err) && !isAllowed {
				held.Add(1)
			}
		})
	}
	asking.Wait()
	slices.Sort(delays)
	p99 = delays[len(delays)*99/100]
	b.ReportMetric(delays[len(delays)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(p99.Seconds()*1000, "p99-ms")
	b.ReportMetric(peak(b, n.Process), "peak-MiB")
	assert.InDelta(b, len(delays)/replicas, held.Load(), float64(len(delays))/50)
	return p99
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
