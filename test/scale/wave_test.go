package scale_test

import (
	"bytes"
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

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
	// eventsPause is far longer than nodeobit pauses between the Events that it still owes.
	eventsPause = 5 * time.Second
)

// faults count what must not happen in a wave, however late.
type faults struct{ falseFindings, incompleteTraces, unreleasedNodes, missingEvents int }

// checkedWave fails outside of the step, since a step that fails shows no figures.
func (f *fleet) checkedWave(b *testing.B) {
	var found faults
	measure(b, "wave", func(b *testing.B) { found = f.wave(b) })
	assert.Zero(b, found.falseFindings, "false findings")
	assert.Zero(b, found.incompleteTraces, "incomplete traces")
	assert.Zero(b, found.unreleasedNodes, "unreleased nodes")
	assert.Zero(b, found.missingEvents, "missing Events")
}

// wave consolidates a fifth of the cluster within the wave's time.
func (f *fleet) wave(b *testing.B) faults {
	f.renewLeases(b)
	spans := collector.Start(b)
	n := f.newNodeobit(b, spans)
	n.Start()
	waitToLead(b, n)
	hook, keepers := f.waitForWebhook(b, n), f.followKeepers(b)
	how := consolidation{stopping: 3 * time.Second, terminating: 12 * time.Second, webhook: hook, keepers: keepers}
	f.collectServerGarbage(b)
	drained, stopWatching := f.watchDrains(b)
	suppressed, stopScraping := watchSuppression(b, n)

	inBackground(b, func(ctx context.Context) {
		for ; ctx.Err() == nil; sleep(ctx, scrapeEvery) { // whole, as Prometheus scrapes
			_ = scrape(ctx, n.MetricsAddress, "no such family", nil)
		}
	})

	began, used := time.Now(), cpu(b, n.Process)
	terminated := f.consolidateFifth(b, how)
	b.ReportMetric(time.Since(began).Seconds(), "wave-s")
	b.ReportMetric(cpu(b, n.Process)-used, "wave-cpu-s")
	b.ReportMetric(procNumber(b, "loadavg", "", 0), "wave-load")
	time.Sleep(lateSeries)
	stopWatching()
	stopScraping()
	reportDelays(b, "watch", terminated, drained)
	reportDelays(b, "series", terminated, suppressed)

	wait.Within(b, patience, "every record to be done", func() bool {
		time.Sleep(time.Second)
		return f.countRecords(b, "nodeobit.dev/state=done") >= len(terminated)
	})
	b.ReportMetric(time.Since(began).Seconds(), "all-sent-s")
	missingEvents := f.awaitEvents(b, len(terminated)*workloadsPerNode)
	b.ReportMetric(time.Since(began).Seconds(), "all-told-s")
	b.ReportMetric(n.Metrics().Sum("nodeobit_overloaded_seconds_total"), "overloaded-s")
	b.ReportMetric(cpu(b, n.Process)-used, "all-cpu-s")
	b.ReportMetric(peak(b, n.Process), "peak-MiB")
	b.ReportMetric(float64(f.countRecords(b, "")), "records")
	spans.Stop()
	traces := spans.Traces()
	complete := len(slices.DeleteFunc(slices.Clone(traces), isIncomplete))
	b.ReportMetric(float64(complete), "complete-traces")
	return faults{
		falseFindings: reportErrors(b, traces), incompleteTraces: max(len(terminated), len(traces)) - complete,
		unreleasedNodes: len(terminated) - f.reportWrites(b, traces, terminated), missingEvents: missingEvents,
	}
}

// awaitEvents has the Events that were postponed count in the figures. It returns how many are missing once no more come.
func (f *fleet) awaitEvents(b *testing.B, owed int) (missing int) {
	if *releaseOnly {
		return 0
	}
	isOther := func(r rig.Request) bool {
		return r.ObjectRef.Resource != "events" || r.ResponseStatus.Code > http.StatusCreated
	}
	for before := -1; ; time.Sleep(eventsPause) {
		posted := len(slices.DeleteFunc(f.cluster.For(b).Writes(rig.NodeobitUser), isOther))
		if posted >= owed || posted == before {
			return max(owed-posted, 0)
		}
		before = posted
	}
}

func sleep(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}

// reportErrors counts the spans with the status error. Nothing in the wave deserves a finding.
func reportErrors(b *testing.B, traces []collector.Trace) (falseFindings int) {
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
	return len(findings)
}

func isIncomplete(t collector.Trace) bool {
	return t.Root() == nil || len(t.Named("drain")) != 1 || len(t.Named("evict")) != workloadsPerNode || len(t.Named("terminate")) != 1
}

// consolidateFifth returns when each node's terminate call was written.
func (f *fleet) consolidateFifth(b *testing.B, how consolidation) map[string]time.Time {
	var (
		playing errgroup.Group
		mutex   sync.Mutex
	)
	terminated, start := map[string]time.Time{}, time.Now()
	for number := 0; number+waveEvery <= f.size; number += waveEvery {
		time.Sleep(time.Until(start.Add(*waveTime * time.Duration(number) / time.Duration(f.size))))
		c := how
		c.machine = f.machine(number)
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
	heard = map[string]time.Time{}
	return heard, f.watchPods(b, metav1.NamespaceAll, firstLabel, func(_ context.Context, change watch.EventType, pod *corev1.Pod) {
		if change == watch.Deleted {
			heard[pod.Spec.NodeName] = time.Now()
		}
	})
}

// watchPods passes each change from now on to the function, until the step ends or stop is called.
func (f *fleet) watchPods(b *testing.B, namespace, selector string, see func(context.Context, watch.EventType, *corev1.Pod)) (stop func()) {
	pods := f.cluster.Clientset.CoreV1().Pods(namespace)
	list, err := pods.List(b.Context(), metav1.ListOptions{Limit: 1})
	require.NoError(b, err)
	changes, err := watchtools.NewRetryWatcherWithContext(b.Context(), list.ResourceVersion, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector = selector
			return pods.Watch(ctx, options)
		}})
	require.NoError(b, err)
	return inBackground(b, func(ctx context.Context) {
		context.AfterFunc(ctx, changes.Stop)
		for change := range changes.ResultChan() {
			if pod, isPod := change.Object.(*corev1.Pod); assert.True(b, isPod, "the watch failed: %v", change.Object) {
				see(ctx, change.Type, pod)
			}
		}
	})
}

// watchSuppression notes the end of the first scrape that has each node's series. Read the times after stop.
func watchSuppression(b *testing.B, n nodeobit) (scraped map[string]time.Time, stop func()) {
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

func (f *fleet) countRecords(b *testing.B, selector string) int {
	records := metadata.NewForConfigOrDie(f.cluster.Config).
		Resource(schema.GroupVersionResource{Group: "nodeobit.dev", Version: "v1alpha1", Resource: "nodedisruptions"})
	found, err := records.List(b.Context(), metav1.ListOptions{LabelSelector: selector})
	require.NoError(b, err)
	return len(found.Items)
}

// reportWrites reads the API server's audit log, and returns how many nodes were released. A record is named for its trace.
func (f *fleet) reportWrites(b *testing.B, traces []collector.Trace, terminated map[string]time.Time) int {
	ofRecord, lastPatch, others := map[string]int{}, map[string]time.Time{}, map[string]int{}
	for _, write := range f.cluster.For(b).Writes(rig.NodeobitUser) {
		about := write.ObjectRef
		if about.Resource == "nodedisruptions" {
			ofRecord[about.Name]++
			continue
		}
		others[about.Resource]++
		if about.Resource == "nodes" && about.Subresource == "" && write.ResponseStatus.Code == http.StatusOK {
			lastPatch[about.Name] = write.At
		}
	}
	b.ReportMetric(float64(slices.Max(slices.Collect(maps.Values(ofRecord)))), "most-record-writes")
	for _, resource := range []string{"nodes", "pods", "events"} {
		b.ReportMetric(float64(others[resource]), "writes-of-"+resource)
	}
	released := map[string]time.Time{}
	for _, trace := range traces {
		for _, span := range trace.Named("release-node") {
			if node := span.Attributes["k8s.node.name"]; span.Attributes["nodeobit.action.result"] == "done" {
				released[node] = lastPatch[node] // a Node is gone once it is released
			}
		}
	}
	reportDelays(b, "release", terminated, released)
	return len(released)
}
