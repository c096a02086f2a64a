package archive

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"k8s.io/client-go/util/workqueue"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/tracing"
)

// mostInMemory bounds the bytes of the packed records that wait in memory. One is usually under 4 KiB.
const mostInMemory = 16 << 20

var errFull = fmt.Errorf("%d MiB of others are waiting in memory", mostInMemory>>20)

// mostCopies is how many records the outbox keeps a copy of. While the collector keeps up, no more wait.
const mostCopies = 64

// outbox is the traces that have spans to send. Of one that has a record it needs only the name.
type outbox struct {
	mutex   sync.Mutex
	waiting map[string]delivery // by trace ID
	added   int
	size    int
	// queue is that of the latest term as the leader, and nil before the first.
	queue workqueue.TypedInterface[string]
}

type delivery struct {
	traceID string
	// number counts the additions to the outbox, so it changes whenever there is more to send.
	number int
	// unstored is nil if the record is in the cluster.
	unstored *v1alpha1.NodeDisruption
	// copy, if there is one, is the record as this process has just stored it. It saves reading and checking it again.
	copy    *v1alpha1.NodeDisruption
	receipt *tracing.Receipt
}

func newOutbox() *outbox { return &outbox{waiting: map[string]delivery{}} }

func sizeOf(r *v1alpha1.NodeDisruption) int {
	const overhead = 1 << 10
	switch {
	case r == nil:
		return 0
	case r.Spans == nil:
		return overhead + len(r.Obituary.Data)
	}
	return overhead + len(r.Obituary.Data) + len(r.Spans.Data)
}

// add keeps the receipt of a trace that waits already.
func (b *outbox) add(traceID string, unstored *v1alpha1.NodeDisruption, receipt *tracing.Receipt) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.put(traceID, unstored, receipt)
}

// addWritten adds a record that this process has just stored, and takes it over.
func (b *outbox) addWritten(r *v1alpha1.NodeDisruption, receipt *tracing.Receipt) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.put(r.Name, nil, receipt)
	if d := b.waiting[r.Name]; len(b.waiting) <= mostCopies {
		d.copy = r
		b.waiting[r.Name] = d
	}
}

func (b *outbox) put(traceID string, unstored *v1alpha1.NodeDisruption, receipt *tracing.Receipt) {
	before := b.waiting[traceID]
	size := b.size + sizeOf(unstored) - sizeOf(before.unstored)
	if size > mostInMemory {
		if record.StateOf(unstored) != v1alpha1.Open { // an open one's spans come again with the rest
			tracesDropped.WithLabelValues(droppedFull).Inc()
		}
		return
	}
	b.size = size
	b.added++
	b.waiting[traceID] = delivery{traceID: traceID, number: b.added, unstored: unstored, receipt: cmp.Or(before.receipt, receipt)}
	tracesWaiting.Set(float64(len(b.waiting)))
	if b.queue != nil {
		b.queue.Add(traceID)
	}
}

// get hands a copy out only once, so that a later attempt goes by what the cluster has.
func (b *outbox) get(traceID string) (delivery, bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	d, waits := b.waiting[traceID]
	if without := d; d.copy != nil {
		without.copy = nil
		b.waiting[traceID] = without
	}
	return d, waits
}

// all returns the oldest first.
func (b *outbox) all() []delivery {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return slices.SortedFunc(maps.Values(b.waiting), func(a, b delivery) int { return cmp.Compare(a.number, b.number) })
}

// watch returns a queue of the traces that wait, now and later. It shuts down when the context ends.
func (b *outbox) watch(ctx context.Context) workqueue.TypedInterface[string] {
	queue := workqueue.NewTyped[string]()
	context.AfterFunc(ctx, queue.ShutDown) // after which it ignores what is added
	b.mutex.Lock()
	b.queue = queue
	b.mutex.Unlock()
	for _, d := range b.all() {
		queue.Add(d.traceID)
	}
	return queue
}

// finish removes a trace that was dealt with, unless it was added again meanwhile.
func (b *outbox) finish(done delivery) {
	b.removeIf(done.traceID, func(d delivery) bool { return d.number == done.number })
}

// remove drops the trace of a record that is done or gone, and reports whether it was waiting.
func (b *outbox) remove(traceID string) bool {
	return b.removeIf(traceID, func(d delivery) bool { return d.unstored == nil })
}

func (b *outbox) keepOnlyUnstored() {
	for _, d := range b.all() {
		b.remove(d.traceID)
	}
}

func (b *outbox) removeIf(traceID string, unwanted func(delivery) bool) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	d, waits := b.waiting[traceID]
	if !waits || !unwanted(d) {
		return false
	}
	delete(b.waiting, traceID)
	b.size -= sizeOf(d.unstored)
	tracesWaiting.Set(float64(len(b.waiting)))
	return true
}
