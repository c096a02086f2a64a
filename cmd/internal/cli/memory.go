package cli

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/nodeobit/nodeobit/enforcer"
)

const (
	// At rest the controller needs little processor time, and spends some to save a third of its memory.
	thriftyGC = 25
	// With much to do that would be half of its time, so the heap may then double, up to a budget.
	usualGC      = 100
	rotationHeap = 135 << 20
	auditHeap    = 200 << 20
	// rotation is how many disruptions make one.
	rotation = 20
)

func paceRun(e *enforcer.Enforcer) error {
	return e.Go(func(ctx context.Context) {
		paceGarbageCollection(ctx, time.Second, func() uint64 {
			if kept, _ := e.Obituaries(); len(kept) < rotation {
				return 0
			}
			return rotationHeap
		})
	})
}

// paceAudit lasts until stop is called.
func paceAudit(ctx context.Context) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	go paceGarbageCollection(ctx, 50*time.Millisecond, func() uint64 { return auditHeap })
	return stop
}

// paceGarbageCollection leaves alone a GOGC that the user set.
func paceGarbageCollection(ctx context.Context, every time.Duration, budget func() uint64) {
	if os.Getenv("GOGC") != "" {
		return
	}
	live, set := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, usualGC
	wait.UntilWithContext(ctx, func(context.Context) {
		metrics.Read(live)
		if percent := gcPercent(budget(), live[0].Value.Uint64()); percent != set {
			debug.SetGCPercent(percent)
			set = percent
		}
	}, every)
}

func gcPercent(budget, liveHeap uint64) int {
	return min(max(int(100*budget/max(liveHeap, 1))-100, thriftyGC), usualGC)
}
