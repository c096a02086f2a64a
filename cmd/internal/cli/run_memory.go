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
	// In a rotation that would be half of its time, so the heap may then double, up to rotationHeap.
	usualGC      = 100
	rotationHeap = 135 << 20
	// rotation is how many disruptions make one.
	rotation = 20
)

// paceGarbageCollection leaves alone a GOGC that the user set.
func paceGarbageCollection(e *enforcer.Enforcer) error {
	if os.Getenv("GOGC") != "" {
		return nil
	}
	live, set := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, 0
	adjust := func(context.Context) {
		metrics.Read(live)
		kept, _ := e.Obituaries()
		if percent := gcPercent(len(kept), live[0].Value.Uint64()); percent != set {
			debug.SetGCPercent(percent)
			set = percent
		}
	}
	return e.Go(func(ctx context.Context) { wait.UntilWithContext(ctx, adjust, time.Second) })
}

func gcPercent(disruptions int, liveHeap uint64) int {
	if disruptions < rotation {
		return thriftyGC
	}
	return min(max(int(100*rotationHeap/max(liveHeap, 1))-100, thriftyGC), usualGC)
}
