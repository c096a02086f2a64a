package archive

import (
	"slices"
	"sync"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/tracing"
)

// mostUnstored bounds the bytes of the obituaries that wait in memory. One is usually under 4 KiB.
const mostUnstored = 16 << 20

// outbox is the traces that wait, oldest first. Of one that has a record it holds only the name.
type outbox struct {
	wake chan struct{}

	mutex    sync.Mutex
	letters  []*letter
	byID     map[string]*letter
	unstored int
}

type letter struct {
	traceID string
	// unstored is nil if the record is in the cluster.
	unstored *v1alpha1.NodeDisruption
	// stale is set if the record may have changed since the letter was last taken.
	stale bool
	// sent is true if only the mark on the record is left to make. It is the sender's own.
	sent bool
	// receipt keeps a retry from repeating the spans that were answered.
	receipt tracing.Receipt
}

func newOutbox() *outbox { return &outbox{wake: make(chan struct{}, 1), byID: map[string]*letter{}} }

func sizeOf(r *v1alpha1.NodeDisruption) int {
	const overhead = 1 << 10
	switch {
	case r == nil:
		return 0
	case r.Early == nil:
		return overhead + len(r.Obituary.Data)
	}
	return overhead + len(r.Obituary.Data) + len(r.Early.Data)
}

func (b *outbox) add(traceID string, unstored *v1alpha1.NodeDisruption) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.unstored+sizeOf(unstored) > mostUnstored {
		if record.StateOf(unstored) != v1alpha1.Open { // early spans go with the rest
			tracesDropped.WithLabelValues(droppedFull).Inc()
		}
		return
	}
	l := b.byID[traceID]
	if l == nil {
		l = &letter{traceID: traceID}
		b.letters, b.byID[traceID] = append(b.letters, l), l
	}
	b.unstored += sizeOf(unstored) - sizeOf(l.unstored)
	l.unstored, l.stale = unstored, true
	tracesWaiting.Set(float64(len(b.letters)))
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

// take returns the next letter and moves it to the back, so that one that always fails holds up no other.
func (b *outbox) take() (*letter, *v1alpha1.NodeDisruption) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if len(b.letters) == 0 {
		return nil, nil
	}
	l := b.letters[0]
	b.letters, l.stale = append(b.letters[1:], l), false
	return l, l.unstored
}

// finish removes a letter that was dealt with, unless it was added again meanwhile.
func (b *outbox) finish(done *letter) {
	b.removeIf(func(l *letter) bool { return l == done && !l.stale })
}

// remove drops the letter of a record that is done or gone, and reports whether there was one.
func (b *outbox) remove(traceID string) bool {
	b.mutex.Lock()
	known := b.byID[traceID]
	b.mutex.Unlock()
	return known != nil && b.removeIf(func(l *letter) bool { return l == known && l.unstored == nil })
}

func (b *outbox) keepOnlyUnstored() { b.removeIf(func(l *letter) bool { return l.unstored == nil }) }

func (b *outbox) removeIf(unwanted func(*letter) bool) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	before := len(b.letters)
	b.letters = slices.DeleteFunc(b.letters, func(l *letter) bool {
		if !unwanted(l) {
			return false
		}
		delete(b.byID, l.traceID)
		b.unstored -= sizeOf(l.unstored)
		return true
	})
	tracesWaiting.Set(float64(len(b.letters)))
	return len(b.letters) < before
}
