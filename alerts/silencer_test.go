package alerts_test

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/alerts"
	"github.com/nodeobit/nodeobit/alerts/internal/alertmanager"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// silenceStore is enough of Alertmanager to make its requests fail. The cluster tests use the real one.
type silenceStore struct {
	sync.Mutex
	live     map[string]alertmanager.Silence
	requests int
	// afterWrite, if set, is the status with which a write that was made is answered.
	afterWrite int
	refuse     string
}

func (s *silenceStore) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.Lock()
	defer s.Unlock()
	s.requests++
	id, one := strings.CutPrefix(r.URL.Path, "/am/api/v2/silence/")
	switch {
	case one && r.Method == http.MethodDelete:
		delete(s.live, id)
	case r.URL.Path != "/am/api/v2/silences":
		http.NotFound(w, r)
	case r.Method == http.MethodGet:
		_ = json.NewEncoder(w).Encode(slices.AppendSeq([]alertmanager.Silence{}, maps.Values(s.live)))
	default:
		var silence alertmanager.Silence
		if json.NewDecoder(r.Body).Decode(&silence) != nil || s.refuse != "" && strings.HasPrefix(silence.Comment, s.refuse) {
			http.Error(w, "too large", http.StatusBadRequest)
			return
		}
		delete(s.live, silence.ID)
		silence.ID = fmt.Sprint(s.requests)
		s.live[silence.ID] = silence
		if s.afterWrite != 0 {
			w.WriteHeader(s.afterWrite)
		}
		_ = json.NewEncoder(w).Encode(map[string]string{"silenceID": silence.ID})
	}
}

func (s *silenceStore) matchers() (all []string) {
	for _, silence := range s.live {
		var words []string
		for _, m := range silence.Matchers {
			words = append(words, m.Name+map[bool]string{true: "=~", false: "="}[m.IsRegex]+m.Value)
		}
		all = append(all, strings.Join(words, " "))
	}
	return all
}

func newStore(t *testing.T) (*silenceStore, alerts.SilenceOptions) {
	store := &silenceStore{live: map[string]alertmanager.Silence{}}
	server := httptest.NewServer(store)
	t.Cleanup(server.Close)
	return store, alerts.SilenceOptions{Alertmanager: alerts.Alertmanager{URL: server.URL + "/am/", Cluster: "prod"},
		NodeAlerts: []string{"Node.*", " B ", ""}, PodAlerts: []string{"P"}, Limit: 10, Log: slog.New(slog.DiscardHandler)}
}

func silencerOf(t *testing.T, l *ledger, options alerts.SilenceOptions) *alerts.Silencer {
	s, err := alerts.NewSilencer(l, prometheus.NewRegistry(), options)
	require.NoError(t, err)
	return s
}

func TestSilencesFollowTheVerdict(t *testing.T) {
	store, options := newStore(t)
	var recorded []lifecycle.Action
	options.Record = recorder{&recorded}
	l := ledgerOf(verdictOn(terminating()), renamed(verdictOn(draining()), "busy"))
	s := silencerOf(t, l, options)
	s.Warm()
	const ofNode = `alertname=~B|Node\.\* node=node-1 cluster=prod`
	require.NoError(t, s.Pass(t.Context()))
	assert.ElementsMatch(t, []string{ofNode, "alertname=~P namespace=~shop pod=~cni-1 cluster=prod"}, store.matchers())

	requests := store.requests
	require.NoError(t, s.Pass(t.Context()))
	assert.Equal(t, requests, store.requests, "an idle pass")

	nearlyOver := verdictOn(shuttingDown())
	nearlyOver.Symptoms.Until = time.Now().Add(40 * time.Second)
	l.set(nil, nearlyOver)
	require.NoError(t, s.Pass(t.Context()))
	assert.ElementsMatch(t, []string{ofNode, "alertname=~P namespace=~shop pod=~cni-1|cni-2 cluster=prod"}, store.matchers())
	assert.WithinDuration(t, nearlyOver.Symptoms.Until, store.live[fmt.Sprint(store.requests)].EndsAt, 0)
	assert.Len(t, recorded, 2)

	l.set(errors.New("the watch hangs"), nearlyOver)
	require.NoError(t, s.Pass(t.Context()))
	assert.Empty(t, store.live)
}

func TestSilencesAreNotDuplicated(t *testing.T) {
	store, options := newStore(t)
	l := ledgerOf(verdictOn(terminating()))
	s := silencerOf(t, l, options)
	store.afterWrite = http.StatusBadGateway
	require.ErrorContains(t, s.Pass(t.Context()), "502")
	store.afterWrite = 0
	require.NoError(t, s.Pass(t.Context()))
	require.Len(t, store.live, 2, "after a write whose answer was lost")

	before := maps.Clone(store.live)
	for id, silence := range before {
		silence.ID, silence.EndsAt = "copy-"+id, silence.EndsAt.Add(-time.Second)
		store.live[silence.ID] = silence
	}
	successor := ledgerOf()
	s = silencerOf(t, successor, options)
	for _, behind := range []error{errors.New("nodes are not listed yet"), nil} {
		successor.set(behind)
		require.NoError(t, s.Pass(t.Context()))
		assert.Equal(t, before, store.live, "before a successor's first verdicts")
	}
	s.Warm()
	require.NoError(t, s.Pass(t.Context()))
	assert.Empty(t, store.live)
}

func TestSilencesAreCappedAndOneRefusalStopsNoOther(t *testing.T) {
	store, options := newStore(t)
	options.Limit, options.PodAlerts, store.refuse = 3, nil, "node a"
	l := ledgerOf()
	for _, node := range []string{"d", "c", "b", "a"} {
		l.verdicts = append(l.verdicts, renamed(verdictOn(terminating()), node))
	}
	require.ErrorContains(t, silencerOf(t, l, options).Pass(t.Context()), "too large")
	assert.ElementsMatch(t,
		[]string{`alertname=~B|Node\.\* node=b cluster=prod`, `alertname=~B|Node\.\* node=c cluster=prod`}, store.matchers())
}

func TestOnlyOurSilencesAreExpired(t *testing.T) {
	store, options := newStore(t)
	for _, scope := range []map[string]string{nil, {"region": "eu"}} {
		options.Scope = scope
		require.NoError(t, silencerOf(t, ledgerOf(verdictOn(terminating())), options).Pass(t.Context()))
	}
	store.live["theirs"] = alertmanager.Silence{ID: "theirs", CreatedBy: "someone",
		Matchers: []alertmanager.Matcher{{Name: "region", Value: "eu", IsEqual: true}}}
	for dryRun, left := range []int{5, 3} {
		subjects, err := alerts.ExpireSilences(t.Context(), options.Alertmanager, dryRun == 0)
		require.NoError(t, err)
		assert.Equal(t, []string{"DaemonSet pods of node node-1", "node node-1"}, subjects)
		assert.Len(t, store.live, left)
	}
}

func TestAlertmanagerBehindTLSAndAuthentication(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer hunter2" || r.Header.Get("X-Scope-OrgID") != "team" {
			http.Error(w, "who are you?", http.StatusUnauthorized)
		}
		_, _ = w.Write([]byte("[]"))
	}))
	t.Cleanup(server.Close)
	trust := fmt.Sprintf("tls_config: {ca_file: %q}\r\n",
		fileWith(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))))
	credentials := fmt.Sprintf("authorization: {credentials_file: %q}\r\nhttp_headers: {X-Scope-OrgID: {values: [team]}}\r\n",
		fileWith(t, "hunter2\n"))
	list := func(url, config string) error {
		_, err := alerts.ExpireSilences(t.Context(), alerts.Alertmanager{URL: url, ConfigFile: fileWith(t, config)}, true)
		return err
	}
	require.NoError(t, list(server.URL, "\ufeff"+trust+credentials))
	require.ErrorContains(t, list(server.URL, credentials), "certificate")
	err := list(strings.Replace(server.URL, "//", "//me:hunter2@", 1)+"?key=hunter2", trust)
	require.ErrorContains(t, err, "401")
	assert.NotContains(t, err.Error(), "hunter2")
	require.ErrorContains(t, list(server.URL, "password: x"), "is not a Prometheus http_config")
}

func TestBadSilenceOptionsAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*alerts.SilenceOptions){
		"must look like http://": func(o *alerts.SilenceOptions) { o.URL = "alertmanager:9093" },
		"at least 1":             func(o *alerts.SilenceOptions) { o.Limit = 0 },
		"{trace_id}":             func(o *alerts.SilenceOptions) { o.TraceURL = "https://traces.test" },
		`"node" is not a label`:  func(o *alerts.SilenceOptions) { o.Scope = map[string]string{"node": "a"} },
		"no such file":           func(o *alerts.SilenceOptions) { o.ConfigFile = t.TempDir() + "/absent" },
	} {
		_, options := newStore(t)
		spoil(&options)
		_, err := alerts.NewSilencer(ledgerOf(), prometheus.NewRegistry(), options)
		assert.ErrorContains(t, err, want)
	}
}

func TestASurgeSilencesOnlyItsDeployment(t *testing.T) {
	store, options := newStore(t)
	options.DeploymentAlerts = []string{"D"}
	l := ledgerOf(surging())
	s := silencerOf(t, l, options)
	s.Warm()
	require.NoError(t, s.Pass(t.Context()))
	assert.Equal(t, []string{"alertname=~D namespace=shop deployment=web cluster=prod"}, store.matchers())

	l.set(nil)
	require.NoError(t, s.Pass(t.Context()))
	assert.Empty(t, store.matchers())
}

type recorder struct{ to *[]lifecycle.Action }

func (r recorder) NoteAction(_ *rules.Obituary, a lifecycle.Action)   { *r.to = append(*r.to, a) }
func (r recorder) NoteBirthAction(_ *rules.Birth, a lifecycle.Action) { *r.to = append(*r.to, a) }
