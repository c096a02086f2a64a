package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/cmd/internal/cli"
	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

// serveRecords points KUBECONFIG at a server that lists those records.
func serveRecords(t *testing.T, records ...json.RawMessage) {
	serveCluster(t, http.NotFound, records...)
}

func serveCluster(t *testing.T, leases http.HandlerFunc, records ...json.RawMessage) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if path.Base(r.URL.Path) == "leases" {
			leases(w, r)
			return
		}
		assert.NoError(t, json.NewEncoder(w).
			Encode(map[string]any{"apiVersion": "nodeobit.dev/v1alpha1", "kind": "NodeDisruptionList", "items": records}))
	}))
	t.Cleanup(server.Close)
	kubeconfig := filepath.Join(t.TempDir(), "config")
	require.NoError(t, os.WriteFile(kubeconfig, fmt.Appendf(nil, `{"current-context": "staging",
		"clusters": [{"name": "c", "cluster": {"server": %q}}],
		"contexts": [{"name": "staging", "context": {"cluster": "c"}}]}`, server.URL), 0o600))
	t.Setenv("KUBECONFIG", kubeconfig)
}

func invoked(t *testing.T, args ...string) (stdout, stderr string, status int) {
	var out, errs bytes.Buffer
	status = cli.Main(t.Context(), args, nil, &out, &errs)
	return out.String(), errs.String(), status
}

func serveOneDrift(t *testing.T) (traceID string) {
	text, traceID := oneDrift(t)
	serveRecords(t, text, []byte(`{"metadata": {"name": "by-hand"}, "summary": {"node": "$(reboot)"}}`))
	return traceID
}

func oneDrift(t *testing.T) (stored []byte, traceID string) {
	told := story.New().Pod("web-1").Choose("Drifted").Delete().Evict("web-1").At(3 * time.Second).Finish("web-1").
		Terminate().Gone().At(time.Hour)
	r, err := record.New(new(rules.Judge(told.Disruptions()[0], rules.DefaultSettings())), v1alpha1.Done)
	require.NoError(t, err)
	text, err := json.Marshal(r)
	require.NoError(t, err)
	return text, r.Name
}

func TestWhyTakesAnyName(t *testing.T) {
	id := serveOneDrift(t)
	for _, name := range [][]string{{story.Node}, {"node/" + story.Node}, {id}, {"nodedisruption.nodeobit.dev/" + id}, {"web-1"},
		{"shop/web-*"}, {"pod/web-1", "-n", "shop"}} {
		stdout, stderr, status := invoked(t, append([]string{"nodeobit", "why", "-o", "name"}, name...)...)
		assert.Zero(t, status, name)
		assert.Equal(t, "nodedisruption.nodeobit.dev/"+id+"\n", stdout, name)
		assert.Equal(t, "nodeobit: skipped the record by-hand: its obituary is missing or damaged\n", stderr)
	}
	for _, name := range [][]string{{"node-2"}, {"pod/" + story.Node}, {"web-1", "-n", "other"}} {
		_, stderr, status := invoked(t, append([]string{"nodeobit", "why"}, name...)...)
		assert.Equal(t, 2, status, name)
		assert.Contains(t, stderr, fmt.Sprintf("no record that could be read names %q, and 1 record could not be read", name[0]))
	}
	stdout, _, _ := invoked(t, "nodeobit", "why", "web-1")
	assert.Regexp(t, `\Ashop/web-1 was evicted at 2026-03-01 12:00:00 UTC, and stopped 3s later\. `+
		`Its node node-1 was\sterminated \(drifted\)\.\n`, stdout)

	text, _ := oneDrift(t)
	serveRecords(t, text)
	_, stderr, _ := invoked(t, "nodeobit", "why", "node-2")
	assert.Contains(t, stderr, `no record names "node-2". The oldest is from 2026-03-01 12:00 UTC`)
}

func TestListFiltersAndFormats(t *testing.T) {
	id := serveOneDrift(t)
	for want, args := range map[string][]string{
		"drifted  terminated":   {"--cause", "drifted"},
		"left out 1 disruption": {"--open"},
		"traceID: " + id:        {"-o", "yaml"},
		`"disruptions": []`:     {"-o", "json", "--pool", "other"},
		"--watch cannot write":  {"-o", "html", "--watch"},
		"otlp-json, yaml, name": {"-o", "xml"},
		`"prod" does not exist`: {"--context", "prod"},
	} {
		stdout, stderr, _ := invoked(t, append([]string{"nodeobit", "list"}, args...)...)
		assert.Contains(t, stdout+stderr, want)
	}
}

func TestItWorksAsAPluginOfKubectl(t *testing.T) {
	serveOneDrift(t)
	help, _, _ := invoked(t, "/usr/local/bin/kubectl-obit", "why", "--help")
	assert.Contains(t, help, "kubectl obit why NAME")
	assert.NotContains(t, help, "nodeobit why")
	for want, args := range map[string][]string{story.Node: {"why", "no"}, "drifted": {"list", "--cause", ""},
		"staging": {"list", "--context", ""}} {
		offered, _, _ := invoked(t, append([]string{"kubectl_complete-obit"}, args...)...)
		assert.Equal(t, want+"\n:4\n", offered)
	}
	offered, _, _ := invoked(t, "kubectl_complete-obit", "why", "")
	assert.NotContains(t, offered, "reboot")
}
