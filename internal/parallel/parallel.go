// Package parallel puts the other cores to work on large inputs.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Map returns what the function makes of each item, in their order. It is called from several goroutines.
func Map[In, Out any](items []In, convert func(In) Out) []Out {
	results := make([]Out, len(items))
	Each(len(items), func(i int) { results[i] = convert(items[i]) })
	return results
}

// Each calls the function for each index below the count, from this goroutine and others.
func Each(count int, do func(i int)) {
	var next atomic.Int64
	work := func() {
		for i := next.Add(1) - 1; i < int64(count); i = next.Add(1) - 1 {
			do(int(i))
		}
	}
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), count) - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()
}

// Relay has another goroutine consume the items that are sent, in their order. Call finish once, after
// the last: it returns when all are consumed.
func Relay[T any](consume func(T)) (send func(T), finish func()) {
	const batchSize, batches = 256, 12
	full, empty := make(chan []T, batches), make(chan []T, batches)
	for range batches - 1 {
		empty <- nil
	}
	var consumer sync.WaitGroup
	consumer.Go(func() {
		for batch := range full {
			for _, item := range batch {
				consume(item)
			}
			clear(batch)
			empty <- batch[:0]
		}
	})
	var batch []T
	send = func(item T) {
		batch = append(batch, item)
		if len(batch) == batchSize {
			full <- batch
			batch = <-empty
		}
	}
	return send, func() {
		full <- batch
		close(full)
		consumer.Wait()
	}
}
