package cli_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

// leaseAnswer lists one Lease, an hour into the story by the server's clock, whatever this machine's says.
func leaseAnswer(t *testing.T, namespace, holder string, acquired, renewed time.Duration) http.HandlerFunc {
	at := func(d time.Duration) *metav1.MicroTime { return new(metav1.NewMicroTime(story.Start.Add(d))) }
	lease := coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "nodeobit"},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity: &holder, LeaseDurationSeconds: new(int32(15)), AcquireTime: at(acquired), RenewTime: at(renewed),
		},
	}
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Date", story.Start.Add(time.Hour+2*time.Second).UTC().Format(http.TimeFormat))
		assert.NoError(t, json.NewEncoder(w).Encode(coordinationv1.LeaseList{Items: []coordinationv1.Lease{lease}}))
	}
}

func TestAWaitIsCountedOnOnlyWhileSomebodyKeepsTheRecord(t *testing.T) {
	told := story.New().Pod("web").Budget("web", 0).Choose("Drifted").Delete().At(2 * time.Minute)
	r, err := record.New(new(rules.Judge(told.Disruptions()[0], rules.DefaultSettings())), v1alpha1.Open)
	require.NoError(t, err)
	stored, err := json.Marshal(r)
	require.NoError(t, err)
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
	}

	for doubt, leases := range map[string]http.HandlerFunc{
		"": leaseAnswer(t, "nodeobit", "a_1", 0, time.Hour),
		"last renewed its Lease at 2026-03-01 12:30:00 UTC": leaseAnswer(t, "nodeobit", "a_1", 0, 30*time.Minute),
		"last renewed its Lease at 2026-03-01 13:00:00 UTC": leaseAnswer(t, "nodeobit", "", 0, time.Hour),
		"changed less than a minute ago":                    leaseAnswer(t, "nodeobit", "a_1", time.Hour-10*time.Second, time.Hour),
		"no installation has a Lease":                       leaseAnswer(t, "kube-node-lease", "nodeobit", 0, time.Hour),
		"not known: you may not list Leases":                status(http.StatusForbidden),
		"not known: nodeobit's Lease could not be read":     status(http.StatusInternalServerError),
	} {
		serveCluster(t, leases, stored)
		for _, args := range [][]string{{"list"}, {"list", "-o", "html"}, {"why", story.Node}, {"why", "web"}} {
			stdout, _, code := invoked(t, append([]string{"nodeobit"}, args...)...)
			require.Zero(t, code)
			text := strings.Join(strings.Fields(stdout), " ")
			if doubt == "" {
				assert.Contains(t, text, "1h for the drain", args)
				assert.NotRegexp(t, "last seen|last written", text, args)
				continue
			}
			for _, want := range []string{"2m for the drain", "last seen at 2026-03-01 12:02:00 UTC", doubt} {
				assert.Contains(t, text, want, args)
			}
		}
		stdout, stderr, _ := invoked(t, "nodeobit", "list", "-o", "json")
		assert.Contains(t, stdout, `"asOf": "2026-03-01T12:02:00Z"`)
		assert.Contains(t, stdout, doubt)
		assert.Contains(t, stderr, doubt)
		assert.Equal(t, doubt == "", stderr == "")
	}
}

func TestARecordThatCannotBeReadIsInTheReport(t *testing.T) {
	const skipped = "the record by-hand: its obituary is missing or damaged"
	serveOneDrift(t)
	for _, format := range []string{"text", "table", "json", "csv", "html", "otlp-json", "yaml"} {
		for _, args := range [][]string{{"list"}, {"why", story.Node}} {
			stdout, _, _ := invoked(t, append([]string{"nodeobit", "-o", format}, args...)...)
			assert.Contains(t, stdout, skipped, format)
		}
	}
	serveRecords(t, []byte(`{"metadata": {"name": "by-hand"}}`))
	stdout, stderr, _ := invoked(t, "nodeobit", "list")
	assert.Contains(t, stdout, skipped)
	assert.NotContains(t, stderr, "no record of a disruption")
}
