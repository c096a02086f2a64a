package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Work is tasks that the other cores do in their order, while one goroutine uses the results. The zero Work has none.
type Work struct {
	do      func(i int)
	next    atomic.Int64
	done    []chan struct{}
	helpers sync.WaitGroup
}

// Start stops the tasks that it had, and begins that many.
func (w *Work) Start(count int, do func(i int)) {
	w.Stop()
	w.do, w.done = do, w.done[:0]
	for range count {
		w.done = append(w.done, make(chan struct{}))
	}
	w.next.Store(0)
	for range min(runtime.GOMAXPROCS(0), count) - 1 {
		w.helpers.Go(func() {
			for w.doNext() {
			}
		})
	}
}

func (w *Work) doNext() bool {
	i := int(w.next.Add(1)) - 1
	if i >= len(w.done) {
		return false
	}
	w.do(i)
	close(w.done[i])
	return true
}

// Await returns once that task is done. Meanwhile it helps.
func (w *Work) Await(i int) {
	for {
		select {
		case <-w.done[i]:
			return
		default:
		}
		if !w.doNext() {
			<-w.done[i]
		}
	}
}

// Stop drops the tasks that have not begun, and waits for the others.
func (w *Work) Stop() {
	w.next.Store(int64(len(w.done)))
	w.helpers.Wait()
}
