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
	// At rest the controller needs little processor time, and spends some to save memory.
	restingGC = 10
	// When it is busy, collecting so often would take most of its time. The heap may then grow by a quarter, and up to double
	// within a budget.
	leastBusyGC = 25
	usualGC     = 100
	busyHeap    = 112 << 20
	// busyRate is in bytes allocated a second. The largest cluster's Leases take a third of it.
	busyRate = 6 << 20
)

// paceRun gives no budget to the first lists, when nobody waits yet.
func paceRun(e *enforcer.Enforcer) error {
	const busyFor = 10 * time.Second
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var before uint64
	var busyUntil time.Time
	var wasCurrent bool
	budget := func() uint64 {
		metrics.Read(allocated)
		if wasCurrent && allocated[0].Value.Uint64()-before > busyRate {
			busyUntil = time.Now().Add(busyFor)
		}
		if before, wasCurrent = allocated[0].Value.Uint64(), e.Current() == nil; time.Now().Before(busyUntil) {
			return busyHeap
		}
		return 0
	}
	return e.Go(func(ctx context.Context) { paceGarbageCollection(ctx, time.Second, budget) })
}

// paceAudit adjusts the pace until stop is called.
func paceAudit(ctx context.Context, fileBytes func() int64) (stop func()) {
	budget := func() uint64 { return auditHeap(fileBytes()) }
	ctx, stop = context.WithCancel(ctx)
	go paceGarbageCollection(ctx, 50*time.Millisecond, budget)
	return stop
}

// auditHeap is a budget. Only files of hundreds of megabytes are worth much memory.
func auditHeap(fileBytes int64) uint64 {
	const least, most = 80 << 20, 170 << 20
	return uint64(min(max(fileBytes/6, least), most))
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
	if budget == 0 {
		return restingGC
	}
	return min(max(int(100*budget/max(liveHeap, 1))-100, leastBusyGC), usualGC)
}
