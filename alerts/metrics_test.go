package alerts_test

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/alerts"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func metricsOf(l *ledger) *alerts.Metrics { return alerts.NewMetrics(l, prometheus.NewRegistry()) }

func scrape(t testing.TB, m *alerts.Metrics, accept ...string) string {
	t.Helper()
	request, reply := httptest.NewRequest(http.MethodGet, "/metrics", nil), httptest.NewRecorder()
	request.Header["Accept"] = accept
	m.Handler(slog.New(slog.DiscardHandler)).ServeHTTP(reply, request)
	require.Equal(t, http.StatusOK, reply.Code, reply.Body.String())
	if len(accept) == 0 { // which refuses a family that is described twice
		parser := expfmt.NewTextParser(model.LegacyValidation)
		_, err := parser.TextToMetricFamilies(strings.NewReader(reply.Body.String()))
		require.NoError(t, err)
	}
	return reply.Body.String()
}

func suppression(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if name, _, _ := strings.Cut(line, "{"); !strings.HasPrefix(line, "#") && strings.Contains(name, "_planned_") {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

func TestWhatIsSuppressed(t *testing.T) {
	const (
		node      = `nodeobit_node_planned_termination{node="node-1"} 1`
		pod       = `nodeobit_pod_planned_termination{node="node-1",namespace="shop",pod="cni-%d",daemonset="cni"} 1`
		daemonSet = `nodeobit_daemonset_planned_unavailable{namespace="shop",daemonset="cni"} 1`
	)
	first, second := fmt.Sprintf(pod, 1), fmt.Sprintf(pod, 2)
	for name, c := range map[string]struct {
		story *story.Story
		want  []string
	}{
		"nothing during the drain":          {draining(), nil},
		"nothing on a lost node":            {draining().At(2 * time.Minute).Unknown(), nil},
		"a Ready pod explains no shortfall": {terminating(), []string{node, first}},
		"two pods of a node explain one":    {shuttingDown(), []string{node, first, second, daemonSet}},
		"so they do once the Node is gone":  {shuttingDown().At(2 * time.Minute).Gone(), []string{node, first, second, daemonSet}},
		"but not those that fail after that": {terminating().At(2*time.Minute).Gone().At(130*time.Second).Kill("cni-1", false),
			[]string{node, first}},
		"removed pods of a gone node, no more": {terminating().At(2 * time.Minute).Gone().Finish("cni-1"), []string{node, first}},
	} {
		assert.ElementsMatch(t, c.want, suppression(scrape(t, metricsOf(ledgerOf(verdictOn(c.story))))), name)
	}
}

func TestNothingIsSuppressedInDoubt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		planned := verdictOn(shuttingDown())
		l := ledgerOf(planned)
		m := metricsOf(l)
		require.NotEmpty(t, suppression(scrape(t, m)))

		l.set(errors.New("the watch hangs"), planned)
		assert.Empty(t, suppression(scrape(t, m)))
		assert.Contains(t, scrape(t, m), "nodeobit_watches_current 0")
		assert.Regexp(t, `symptoms_expected\{.*not current.*\} 0`, scrape(t, m))

		later := verdictOn(story.New().At(time.Hour).Unknown())
		l.set(nil, later, planned)
		assert.Empty(t, suppression(scrape(t, m)), "a later disruption under the name")

		l.set(nil, planned)
		l.stuck = true
		time.Sleep(35 * time.Second)
		assert.Empty(t, suppression(scrape(t, m)), "a verdict that is not renewed")

		l.stuck = false
		time.Sleep(10 * time.Minute)
		assert.Empty(t, suppression(scrape(t, m)), "past its time")
	})
}

func TestSeriesOfABlockedDrain(t *testing.T) {
	o := verdictOn(story.New().Pod("db").Budget("db", 0).At(time.Minute).Choose("Drifted").Delete().At(20 * time.Minute))
	o.Actions = []lifecycle.Action{did("announce", lifecycle.ActionDone), did("announce", lifecycle.ActionDone)}
	text := scrape(t, metricsOf(ledgerOf(o)))
	for _, want := range []string{
		`info\{node="node-1",trace_id="` + o.TraceID + `".*cause="drifted",planned="true",outcome="in-progress".*\} 1`,
		`step\{.*\} 3`,
		`waiting_since_timestamp_seconds\{node="node-1".*step="drain",object_kind="PodDisruptionBudget",namespace="shop",object="db"`,
		`finding\{node="node-1".*rule="drain-stalled",severity="warning",object_kind="PodDisruptionBudget",namespace="shop",object="db"`,
		`pod\{.*pod="db",role="workload".*state="blocked",blocker="PodDisruptionBudget db"`,
		`action\{.*action="announce",result="done".*\} 2`,
		`symptoms_expected\{.*not drained yet.*\} 0`,
	} {
		assert.Regexp(t, "nodeobit_disruption_"+want, text)
	}
	assert.Regexp(t, `nodeobit_disruptions_total\{cause="drifted",outcome="terminated".*\} 0`, text)
}

func TestAFindingOutlivesItsDisruptionButNotForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := ledgerOf(verdictOn(story.New().Pod("web").At(time.Minute).Unknown().At(70 * time.Second).Ready()))
		m := metricsOf(l)
		go m.Run(t.Context())
		time.Sleep(2 * time.Second)
		l.set(nil)
		time.Sleep(4 * time.Minute)
		assert.Regexp(t, `nodeobit_disruption_finding\{.*rule="node-lost"`, scrape(t, m))
		assert.Regexp(t, `nodeobit_disruption_step\{.*\} 0`, scrape(t, m))
		time.Sleep(2 * time.Minute)
		assert.NotContains(t, scrape(t, m), story.Node)
	})
}

func TestAClosedDisruptionIsDroppedAlthoughTheSourceKeepsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := metricsOf(ledgerOf(verdictOn(shuttingDown().At(2 * time.Minute).Gone().At(time.Hour))))
		assert.Contains(t, scrape(t, m), story.Node)
		time.Sleep(6 * time.Minute)
		assert.NotContains(t, scrape(t, m), story.Node)
	})
}

func TestTotalsHaveExemplarsAndDoNotGrowWithHistory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, closed := metricsOf(ledgerOf()), verdictOn(shuttingDown().At(2*time.Minute).Gone().At(time.Hour))
		closed.Actions = []lifecycle.Action{did("release-node", lifecycle.ActionWithheld)}
		linesAfter := func(from, to int) int {
			for i := from; i < to; i++ {
				o := *closed
				o.Node, o.Pool, o.TraceID = fmt.Sprint("node-", i), fmt.Sprint("pool-", i), fmt.Sprint("trace-", i)
				m.Count(&o)
			}
			time.Sleep(6 * time.Minute)
			return strings.Count(scrape(t, m), "\n")
		}
		assert.Equal(t, linesAfter(0, 150), linesAfter(150, 500))
		text := scrape(t, m, "application/openmetrics-text")
		assert.Contains(t, text, `nodeobit_step_duration_seconds_bucket{step="drain",le="10.0"} 500 # {trace_id="trace-499"}`)
		assert.Contains(t, text, `nodeobit_actions_total{action="release-node",result="withheld"} 500`)
		assert.Contains(t, text, `pool="(other)"} 400`)
	})
}

func TestNamesStayText(t *testing.T) {
	o := verdictOn(shuttingDown())
	o.Disruptor, o.Pool = "a\"} 1\nnodeobit_node_planned_termination{node=\"x\\", "\xff"+strings.Repeat("é", 400)
	assert.Len(t, suppression(scrape(t, metricsOf(ledgerOf(o)))), 4)
}

func TestAScrapeIsCompressedAndHasNoSeriesTwice(t *testing.T) {
	o := verdictOn(draining())
	o.Pods = append(o.Pods, o.Pods...)
	server := httptest.NewServer(metricsOf(ledgerOf(o)).Handler(slog.New(slog.DiscardHandler)))
	t.Cleanup(server.Close)
	reply, err := server.Client().Get(server.URL)
	require.NoError(t, err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	require.NoError(t, err)
	assert.True(t, reply.Uncompressed)
	assert.Equal(t, 1, strings.Count(string(text), `pod="web"`))
	assert.Contains(t, string(text), "# TYPE nodeobit_disruption_pod gauge\n")
}

func TestPush(t *testing.T) {
	pushed := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := gzip.NewReader(r.Body)
		if assert.NoError(t, err) && assert.Equal(t, "7", r.Header.Get("X-Scope-OrgID")) {
			text, _ := io.ReadAll(body)
			pushed <- string(text)
		}
	}))
	t.Cleanup(server.Close)
	options := alerts.PushOptions{URL: server.URL, Interval: time.Second, Log: slog.Default(),
		HeadersFile: fileWith(t, "\ufeff# the tenant\r\nX-Scope-OrgID: 7\r\n"), Labels: map[string]string{"cluster": `pro"d`, "empty": ""}}
	push, err := metricsOf(ledgerOf(verdictOn(shuttingDown()))).Pusher(options)
	require.NoError(t, err)
	go push(t.Context())
	text := <-pushed
	assert.Contains(t, text, `nodeobit_watches_current{cluster="pro\"d"} 1`)
	assert.Regexp(t, `nodeobit_disruption_symptoms_expected\{cluster="pro\\"d",node="node-1".*\} 1`, text)
	assert.Empty(t, suppression(text))

	options.HeadersFile = fileWith(t, "Bearer hunter2")
	_, err = metricsOf(ledgerOf()).Pusher(options)
	require.ErrorContains(t, err, `:1: expected "Header: value"`)
	assert.NotContains(t, err.Error(), "hunter2")
}

func fileWith(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func BenchmarkScrapeOf500Disruptions(b *testing.B) {
	s := draining()
	for i := range 30 {
		s.Pod(fmt.Sprint("pod-", i))
	}
	var verdicts []*rules.Obituary
	for i := range 500 {
		verdicts = append(verdicts, renamed(verdictOn(s), fmt.Sprint("node-", i)))
	}
	m := metricsOf(ledgerOf(verdicts...))
	for b.Loop() {
		scrape(b, m, "application/openmetrics-text")
	}
}

// surging is a drain in which surge has taken web's pod from its ReplicaSet, for another minute from now.
func surging(edits ...story.PodOption) *rules.Obituary {
	s := story.New().Pod("web", story.Serving).At(time.Minute).Delete().EditPod("web", story.Surged(time.Minute)).At(70 * time.Second)
	for _, edit := range edits {
		s.EditPod("web", edit)
	}
	o := verdictOn(s)
	o.Pods[0].HeldUntil = time.Now().Add(time.Minute)
	return o
}

func TestASurgeIsToldOnlyWhileItsPodServes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const series = `nodeobit_deployment_surging_pods{namespace="shop",deployment="web"} 1`
		l := ledgerOf(surging())
		m := metricsOf(l)
		require.Contains(t, scrape(t, m), series)

		l.set(errors.New("the watch hangs"), surging())
		assert.NotContains(t, scrape(t, m), series)
		l.set(nil, surging(func(p *corev1.Pod) {
			p.Status.Conditions[0].Status, p.Status.Conditions[0].LastTransitionTime.Time = corev1.ConditionFalse, story.Start.Add(70*time.Second)
		}))
		assert.NotContains(t, scrape(t, m), series, "the old pod is unready too")
		l.set(nil, surging())
		time.Sleep(time.Minute)
		assert.NotContains(t, scrape(t, m), series, "the hold is over")
	})
}

func TestAnOutlineGivesTheSameScrapeAndCosts(t *testing.T) {
	crowded := story.New().Pod("solo", story.Bare)
	for i := range 200 {
		crowded.Pod(fmt.Sprint("db-", i), story.OwnedBy("StatefulSet", "db"))
	}
	crowded.At(time.Minute).Choose("Drifted").Delete()
	for i := range 200 {
		crowded.Evict(fmt.Sprint("db-", i)).Finish(fmt.Sprint("db-", i))
	}
	crowded.Evict("solo").Finish("solo").Terminate().Gone()
	emptied := terminating().At(72*time.Second).Pod("cni-2", ofCNI...).Gone().Finish("cni-1").Finish("cni-2")
	halfEmptied := terminating().At(72*time.Second).Pod("cni-2", ofCNI...).Gone().Finish("cni-1")
	for _, s := range []*story.Story{draining(), terminating(), shuttingDown().Gone(), crowded, emptied, halfEmptied} {
		whole := verdictOn(s)
		lines := func(o *rules.Obituary) []string { return strings.Split(scrape(t, metricsOf(ledgerOf(o))), "\n") }
		assert.ElementsMatch(t, lines(whole), lines(whole.Outline()))
		assert.Equal(t, whole.Costs(), whole.Outline().Costs())
		assert.Equal(t, whole.DaemonSetPods(), whole.Outline().DaemonSetPods())
		assert.Equal(t, len(whole.Displaced()), whole.Outline().CountDisplaced())
	}
	assert.Empty(t, verdictOn(emptied).Outline().Pods)
	assert.Len(t, verdictOn(crowded).Outline().Pods, 1)
}
