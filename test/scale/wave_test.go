package scale_test

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeobit/nodeobit/test/internal/collector"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

const (
	// One machine in waveEvery is disrupted, and those after it take its pods.
	waveEvery = 5
	// scrapePause adds up to its own length to the measured delay of a series.
	scrapePause = 200 * time.Millisecond
	// lateSeries is how long after the wave a series still counts as late, and not as missing.
	lateSeries = 30 * time.Second
)

// wave consolidates a fifth of the cluster within the wave's time.
func (f *fleet) wave(b *testing.B) {
	f.renewLeases(b)
	spans := collector.Start(b)
	n := f.newNodeobit(b, spans)
	n.Start()
	waitToLead(b, n)
	require.NoError(b, f.cluster.Clientset.Discovery().RESTClient().Get().AbsPath("/debug/pprof/heap").
		Param("gc", "1").Do(b.Context()).Error())
	drained, stopWatching := f.watchDrains(b)
	suppressed, stopScraping := watchSuppression(b, n)

	inBackground(b, func(ctx context.Context) {
		for ; ctx.Err() == nil; time.Sleep(scrapeEvery) { // whole, as Prometheus scrapes
			_ = scrape(ctx, n.MetricsAddress, "no such family", nil)
		}
	})

	began, used := time.Now(), cpu(b, n.Process)
	terminated := f.consolidateFifth(b)
	b.ReportMetric(time.Since(began).Seconds(), "wave-s")
	b.ReportMetric(cpu(b, n.Process)-used, "wave-cpu-s")
	b.ReportMetric(procNumber(b, "loadavg", "", 0), "wave-load")
	time.Sleep(lateSeries)
	stopWatching()
	stopScraping()
	reportDelays(b, "watch", terminated, drained)
	reportDelays(b, "series", terminated, suppressed)

	wait.Within(b, patience, "every record to be done", func() bool {
		time.Sleep(scrapeEvery)
		metrics := n.Metrics()
		b.Logf("%.0f traces sent, live heap %.0f MiB, peak %.0f MiB",
			metrics.Sum("nodeobit_traces_sent_total"), metrics.Sum("go_gc_heap_live_bytes")/mebibyte, peak(b, n.Process))
		return f.countRecords(b, client.MatchingLabels{"nodeobit.dev/state": "done"}) >= len(terminated)
	})
	b.ReportMetric(time.Since(began).Seconds(), "all-sent-s")
	b.ReportMetric(cpu(b, n.Process)-used, "all-cpu-s")
	b.ReportMetric(peak(b, n.Process), "peak-MiB")
	b.ReportMetric(float64(f.countRecords(b)), "records")
	spans.Stop()
	traces := spans.Traces()
	b.ReportMetric(float64(len(slices.DeleteFunc(slices.Clone(traces), isIncomplete))), "complete-traces")
	reportErrors(b, traces)
	f.reportWrites(b, traces, terminated)
}

// reportErrors counts the spans with the status error. Nothing in the wave deserves a finding.
func reportErrors(b *testing.B, traces []collector.Trace) {
	var findings, failedActions []collector.Span
	for _, trace := range traces {
		for _, span := range trace.Spans {
			switch {
			case !span.Error:
			case span.Attributes["nodeobit.action"] != "":
				failedActions = append(failedActions, span)
			default:
				findings = append(findings, span)
			}
		}
	}
	for unit, spans := range map[string][]collector.Span{"false-findings": findings, "failed-actions": failedActions} {
		if b.ReportMetric(float64(len(spans)), unit); len(spans) > 0 {
			b.Logf("the first of the %s: %v %v", unit, spans[0].Attributes, spans[0].Events)
		}
	}
}

func isIncomplete(t collector.Trace) bool {
	return t.Root() == nil || len(t.Named("drain")) != 1 || len(t.Named("evict")) != workloadsPerNode || len(t.Named("terminate")) != 1
}

// consolidateFifth returns when each node's terminate call was written.
func (f *fleet) consolidateFifth(b *testing.B) map[string]time.Time {
	var (
		playing errgroup.Group
		mutex   sync.Mutex
	)
	terminated, start := map[string]time.Time{}, time.Now()
	for number := 0; number+waveEvery <= f.size; number += waveEvery {
		time.Sleep(time.Until(start.Add(*waveTime * time.Duration(number) / time.Duration(f.size))))
		c := consolidation{machine: f.machine(number), stopping: 3 * time.Second, terminating: 12 * time.Second}
		for host := number + 1; host < number+waveEvery; host++ {
			c.hosts = append(c.hosts, f.machine(host))
		}
		playing.Go(func() error {
			at, err := c.play(b.Context(), f)
			mutex.Lock()
			defer mutex.Unlock()
			terminated[c.name()] = at
			return err
		})
	}
	require.NoError(b, playing.Wait())
	return terminated
}

// watchDrains is the baseline: when a plain watch hears that a node's pods are gone. Read the times after stop.
func (f *fleet) watchDrains(b *testing.B) (heard map[string]time.Time, stop func()) {
	pods := f.cluster.Clientset.CoreV1().Pods(metav1.NamespaceAll)
	list, err := pods.List(b.Context(), metav1.ListOptions{Limit: 1})
	require.NoError(b, err)
	changes, err := watchtools.NewRetryWatcherWithContext(b.Context(), list.ResourceVersion, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector = firstLabel
			return pods.Watch(ctx, options)
		}})
	require.NoError(b, err)
	heard = map[string]time.Time{}
	return heard, inBackground(b, func(ctx context.Context) {
		context.AfterFunc(ctx, changes.Stop)
		for change := range changes.ResultChan() {
			if change.Type == watch.Deleted {
				heard[change.Object.(*corev1.Pod).Spec.NodeName] = time.Now()
			}
		}
	})
}

// watchSuppression notes the end of the first scrape that has each node's series. Read the times after stop.
func watchSuppression(b *testing.B, n *rig.Nodeobit) (scraped map[string]time.Time, stop func()) {
	scraped = map[string]time.Time{}
	return scraped, inBackground(b, func(ctx context.Context) {
		for ; ctx.Err() == nil; time.Sleep(scrapePause) {
			var nodes []string
			err := scrape(context.WithoutCancel(ctx), n.MetricsAddress, `nodeobit_node_planned_termination{node="`, func(rest []byte) {
				nodes = append(nodes, string(rest[:bytes.IndexByte(rest, '"')]))
			})
			if err != nil {
				b.Error(err)
			}
			for _, node := range nodes {
				if scraped[node].IsZero() {
					scraped[node] = time.Now()
				}
			}
		}
	})
}

func (f *fleet) countRecords(b *testing.B, options ...client.ListOption) int {
	records := &metav1.PartialObjectMetadataList{}
	records.SetGroupVersionKind(schema.GroupVersionKind{Group: "nodeobit.dev", Version: "v1alpha1", Kind: "NodeDisruptionList"})
	f.cluster.For(b).List(records, options...)
	return len(records.Items)
}

// reportWrites reads the API server's audit log. A record is named for its trace.
func (f *fleet) reportWrites(b *testing.B, traces []collector.Trace, terminated map[string]time.Time) {
	nodeOf, writes, released := map[string]string{}, map[string]int{}, map[string]time.Time{}
	for _, trace := range traces {
		if root := trace.Root(); root != nil {
			nodeOf[trace.ID] = cmp.Or(root.Attributes["k8s.node.name"], root.Resource["k8s.node.name"])
		}
	}
	total := 0
	for _, write := range f.cluster.For(b).Writes(rig.NodeobitUser) {
		about := write.ObjectRef
		switch about.Resource {
		case "leases":
			continue
		case "nodes":
			writes[about.Name]++
			if write.ResponseStatus.Code == http.StatusOK {
				released[about.Name] = write.At
			}
		default:
			writes[nodeOf[about.Name]]++
		}
		total++
	}
	b.ReportMetric(float64(total)/float64(len(terminated)), "mean-writes")
	b.ReportMetric(float64(slices.Max(slices.Collect(maps.Values(writes)))), "most-writes")
	reportDelays(b, "release", terminated, released)
}
