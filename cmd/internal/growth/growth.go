//go:build unix

// Package growth lets a benchmark show that ten times the input costs about ten times as much.
package growth

import (
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// mostGrowth is what ten times the input may cost.
const mostGrowth = 15

// cost is the processor time of the whole process, which a busy machine changes little, and the bytes allocated.
func cost(b *testing.B, times int, work func()) (seconds, bytes float64) {
	used := func() (float64, float64) {
		var usage syscall.Rusage
		require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds(), float64(memory.TotalAlloc)
	}
	runtime.GC()
	secondsBefore, bytesBefore := used()
	for range times {
		work()
	}
	seconds, bytes = used()
	return (seconds - secondsBefore) / float64(times), (bytes - bytesBefore) / float64(times)
}

// Compare reports the cost of both sizes. The small one runs ten times as often, so that both meet the garbage collector.
func Compare(b *testing.B, small, large func()) {
	for b.Loop() {
		once, _ := cost(b, 1, large)
		times := int(0.3/max(once, 0.001)) + 1
		smallSeconds, smallBytes := cost(b, 10*times, small)
		largeSeconds, largeBytes := cost(b, times, large)
		b.ReportMetric(1000*smallSeconds, "cpu-ms-1x")
		b.ReportMetric(1000*largeSeconds, "cpu-ms-10x")
		b.ReportMetric(largeSeconds/smallSeconds, "cpu-growth")
		b.ReportMetric(largeBytes/smallBytes, "alloc-growth")
		assert.LessOrEqual(b, largeSeconds/smallSeconds, float64(mostGrowth), "processor time")
		assert.LessOrEqual(b, largeBytes/smallBytes, float64(mostGrowth), "memory")
	}
}
