package scale_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/nodeobit/nodeobit/test/internal/collector"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

const (
	// mostUnsent keeps the row from running ahead of the traces.
	mostUnsent = 300
	rowBatch   = 100
	// forgetTime is the 6 minutes for which evidence is kept, a round of pruning, and a forced garbage collection.
	forgetTime = 8*time.Minute + 30*time.Second
)

// BenchmarkRow has one short-lived node after another join a small cluster and be consolidated.
func BenchmarkRow(b *testing.B) {
	f := startFleet(b)
	f.growTo(b, replicas)
	measure(b, "row", func(b *testing.B) {
		n := f.newNodeobit(b, collector.Start(b), "--settle=1s", "--linger=1s")
		n.Start()
		waitToLead(b, n)
		how := consolidation{stopping: time.Second, terminating: time.Second, webhook: f.waitForWebhook(b, n), keepers: f.followKeepers(b)}
		reportState(b, "before", n.Metrics())
		began := time.Now()
		for done := 0; done < *rowLength; done += rowBatch {
			waitSent(b, n, done-mostUnsent)
			var playing errgroup.Group
			for i := done; i < min(done+rowBatch, *rowLength); i++ {
				playing.Go(func() error { return f.joinAndLeave(b, how, machine{f.samples, f.size + i, 1}) })
			}
			require.NoError(b, playing.Wait())
		}
		waitSent(b, n, *rowLength)
		b.ReportMetric(time.Since(began).Seconds(), "row-s")
		reportState(b, "last", n.Metrics())
		time.Sleep(forgetTime)
		reportState(b, "after", n.Metrics())
		b.ReportMetric(peak(b, n.Process), "peak-MiB")
		b.ReportMetric(cpu(b, n.Process), "cpu-s")
	})
}

func (f *fleet) joinAndLeave(b *testing.B, c consolidation, m machine) error {
	if err := f.writeEach(b.Context(), m.objects(), nil); err != nil {
		return err
	}
	c.machine, c.hosts = m, []machine{f.machine(m.number % f.size)}
	if _, err := c.play(b.Context(), f); err != nil {
		return err
	}
	// Its Deployment goes too, so that the cluster ends as it began.
	return f.write(b.Context(), nil, m.newPod(0, c.hosts[0]), m.newBudget(0), m.newDeployment(0))
}

func waitSent(b *testing.B, n nodeobit, traces int) {
	wait.Within(b, patience, "the traces", func() bool {
		time.Sleep(time.Second)
		return n.Metrics().Sum("nodeobit_traces_sent_total") >= float64(traces)
	})
}

func reportState(b *testing.B, when string, metrics rig.Metrics) {
	series, ofNodes := 0, 0
	for _, family := range metrics {
		series += len(family.GetMetric())
		for _, m := range family.GetMetric() {
			for _, label := range m.GetLabel() {
				if label.GetName() == "node" {
					ofNodes++
				}
			}
		}
	}
	b.ReportMetric(metrics.Sum("go_gc_heap_live_bytes")/mebibyte, when+"-live-heap-MiB")
	b.ReportMetric(metrics.Sum("go_goroutines"), when+"-goroutines")
	b.ReportMetric(float64(series), when+"-series")
	b.ReportMetric(float64(ofNodes), when+"-node-series")
}
