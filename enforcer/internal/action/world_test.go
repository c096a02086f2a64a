package action

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/internal/clusterstate"
	"github.com/nodeobit/nodeobit/enforcer/internal/ledger"
	"github.com/nodeobit/nodeobit/enforcer/internal/write"
	"github.com/nodeobit/nodeobit/internal/apiclient"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
	"github.com/nodeobit/nodeobit/rules"
)

// world is one controller on a fake clock. What its server holds and what its watches have delivered
// are set apart, so that a test can make either stale. The server takes writes down and applies none.
type world struct {
	Env
	t          *testing.T
	controller Action
	tracker    *tracker.Tracker
	objects    map[string]kube.Object // by resource/name
	played     map[*story.Story]int

	lookups lookups
	paused  string
	// status is the server's answer to every write.
	status  int
	writes  []string // "METHOD resource/name"
	bodies  []string
	actions []string // "result: detail"
	told    []*v1alpha1.WorkloadDisruption
	// isOverloaded has all that can wait do so.
	isOverloaded bool
	// rests has the ledger keep only outlines, and askedWhole counts the calls that would derive them anew.
	rests      bool
	askedWhole int
}

// inWorld runs each case as a subtest, in a world of its own.
func inWorld(t *testing.T, a func(Env) Action, cases map[string]func(*testing.T, *world)) {
	for name, run := range cases {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { run(t, newWorld(t, a)) }) })
	}
}

func newWorld(t *testing.T, a func(Env) Action) *world {
	w := &world{t: t, tracker: tracker.New(lifecycle.DefaultOptions()), objects: map[string]kube.Object{}, played: map[*story.Story]int{}, status: http.StatusOK}
	config := &rest.Config{Host: "http://cluster.test", Transport: w, QPS: -1}
	config.ContentType = "application/json"
	client, err := apiclient.New(config)
	require.NoError(t, err)
	w.Env = Env{Client: client, Claim: ClaimReader(client), Ledger: w, Current: func() error { return nil }, Index: clusterstate.New(clusterstate.Scope{}), Settings: rules.DefaultSettings()}
	w.Lookups, w.Paused, w.Keeper = &w.lookups, func() string { return w.paused }, KeeperPod{Namespace: "nodeobit", Image: "waits"}
	w.Records = w
	w.Path = &write.Path{
		Log: slog.New(slog.DiscardHandler), Writes: metric.EnforcementWrites.NewCounters(prometheus.NewRegistry()),
		WhyNot: func(node string) string { return w.Index.Excluded(node) + w.paused },
		Report: func(_ lifecycle.Subject, a lifecycle.Action) {
			w.actions = append(w.actions, string(a.Result)+": "+a.Detail)
		},
	}
	w.controller = a(w.Env)
	return w
}

func (w *world) Of(m lifecycle.Machine) []ledger.Verdict {
	w.askedWhole++
	return w.judge(m)
}

func (w *world) judge(m lifecycle.Machine) (verdicts []ledger.Verdict) {
	for _, d := range w.tracker.Of(m, time.Now()) {
		verdicts = append(verdicts, ledger.Verdict{Obituary: new(rules.Judge(d, w.Settings)), Pinned: true})
	}
	return verdicts
}

func (w *world) Kept(m lifecycle.Machine) []ledger.Verdict {
	verdicts := w.judge(m)
	for i := range verdicts {
		if w.rests {
			verdicts[i].Obituary = verdicts[i].Outline()
		}
	}
	return verdicts
}

func (w *world) PodsOn(node string) []lifecycle.Pod { return w.tracker.PodsOn(node) }
func (w *world) HasAttachments(node string) bool    { return w.tracker.HasAttachments(node) }

func (w *world) UIDOf(_ context.Context, traceID string) (types.UID, error) {
	return types.UID(traceID), nil
}

func (*world) HasWorkload(context.Context, *v1alpha1.WorkloadDisruption) bool { return false }

func (w *world) ApplyWorkload(_ context.Context, d *v1alpha1.WorkloadDisruption, _ types.UID) error {
	w.told = append(w.told, d)
	return nil
}

func (w *world) Postpones(time.Time) bool { return w.isOverloaded }

func (w *world) InProgress(m lifecycle.Machine) bool {
	return slices.ContainsFunc(w.Of(m), func(d ledger.Verdict) bool { return d.Outcome == lifecycle.OutcomeInProgress })
}

func (w *world) news(s *story.Story) []kube.Change {
	time.Sleep(time.Until(s.Now()))
	changes := s.Changes[w.played[s]:]
	w.played[s] = len(s.Changes)
	return changes
}

// play has the story's new changes happen and be seen, and lets the controller look.
func (w *world) play(s *story.Story) {
	changes := w.news(s)
	w.store(changes...)
	w.see(changes...)
	w.run(0)
}

// playStale is play, but for what unseen then adds: that happens, and no watch delivers it.
func (w *world) playStale(s *story.Story, unseen func(*story.Story)) {
	changes := w.news(s)
	w.store(changes...)
	w.see(changes...)
	unseen(s)
	w.store(w.news(s)...)
	w.run(0)
}

func (w *world) store(changes ...kube.Change) {
	for _, c := range changes {
		key := strings.ToLower(kube.KindOf(c.Object).Kind) + "s/" + c.Object.GetName()
		if w.objects[key] = c.Object; c.Type == watch.Deleted || c.Type == watch.Bookmark {
			delete(w.objects, key)
		}
	}
}

func (w *world) see(changes ...kube.Change) {
	for _, c := range changes {
		o, err := story.Translator.Translate(c)
		require.NoError(w.t, err)
		w.Index.See(c, o)
		w.tracker.Observe(o)
	}
}

// run reconciles now, and then each second for that long.
func (w *world) run(d time.Duration) {
	for end := time.Now().Add(d); ; time.Sleep(time.Second) {
		nodes := append(w.controller.Pending(), story.Node)
		slices.Sort(nodes)
		for _, node := range slices.Compact(nodes) {
			w.controller.Reconcile(w.t.Context(), node)
		}
		if !time.Now().Before(end) {
			return
		}
	}
}

func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	key := r.URL.Path[strings.LastIndex(r.URL.Path, "/v1/")+len("/v1/"):]
	if rest, namespaced := strings.CutPrefix(key, "namespaces/"); namespaced {
		_, key, _ = strings.Cut(rest, "/")
	}
	status, answer := w.status, any(struct{}{})
	switch object, found := w.objects[key]; {
	case r.Method != http.MethodGet:
		body, _ := io.ReadAll(r.Body)
		w.writes, w.bodies = append(w.writes, r.Method+" "+key), append(w.bodies, string(body))
	case found:
		status, answer = http.StatusOK, object
	case strings.Contains(key, "/"):
		status = http.StatusNotFound
	default:
		status, answer = http.StatusOK, map[string]any{"items": w.list(key, r.URL.Query().Get("fieldSelector"))}
	}
	response := httptest.NewRecorder()
	response.Header().Set("Content-Type", "application/json")
	response.WriteHeader(status)
	err := json.NewEncoder(response).Encode(answer)
	return response.Result(), err
}

func (w *world) list(resource, selector string) (items []kube.Object) {
	name, byName := strings.CutPrefix(selector, metav1.ObjectNameField+"=")
	for key, object := range w.objects {
		if path.Dir(key) == resource && (!byName || object.GetName() == name) {
			items = append(items, object)
		}
	}
	return items
}

func annotate(key string) func(*corev1.Node) {
	return func(n *corev1.Node) { n.Annotations[key] = "true" }
}

// lookups answers what it was told to.
type lookups struct {
	protected                            []string
	isSelected, isExclusive, isQuotaFull bool
}

func (*lookups) WatchNamespaces() {}
func (*lookups) WatchServices()   {}
func (*lookups) WatchRoom()       {}

func (l *lookups) IsProtected(namespace string) bool { return slices.Contains(l.protected, namespace) }
func (l *lookups) IsAnyProtected() bool              { return len(l.protected) > 0 }
func (l *lookups) IsSelected(*corev1.Pod) bool       { return l.isSelected }

func (l *lookups) HasExclusive(string, []string) bool             { return l.isExclusive }
func (l *lookups) IsQuotaFull(string, clusterstate.QuotaUse) bool { return l.isQuotaFull }
