package doctor

import (
	"encoding/json"
	"net/http"
	"path"
	"testing"

	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/deploy"
)

// withPrometheus has one that gives this data for each endpoint, and has no other endpoints.
func withPrometheus(t *testing.T, data map[string]string) *exam {
	e := examOf(t, http.NotFound)
	e.settings.ClusterName = "prod"
	e.Prometheus.URL = serve(t, func(w http.ResponseWriter, r *http.Request) {
		if text, has := data[path.Base(r.URL.Path)]; has {
			answering(http.StatusOK, `{"status": "success", "data": `+text+`}`)(w, r)
		} else {
			http.NotFound(w, r)
		}
	})
	e.prometheus = func() (*prometheus, error) { return e.openPrometheus(t.Context()) }
	return e
}

func oneSeries(labels string) string {
	return `{"result": [{"metric": ` + labels + `, "value": [1, "1"]}]}`
}

func TestAnotherClustersNodeobitDoesNotPass(t *testing.T) {
	for labels, want := range map[string]Status{
		`{"cluster": "prod"}`: OK, `{"cluster": "staging"}`: Failed, `{"pod": "elsewhere"}`: Failed,
	} {
		assert.Equal(t, want, withPrometheus(t, map[string]string{"query": oneSeries(labels)}).checkScrape(t.Context()).Status, labels)
	}
}

func TestAFailedScrapeIsNamedWithoutItsURL(t *testing.T) {
	reason, err := json.Marshal(`Get "http://192.0.2.1:8080/metrics?token=` + secret + `": context deadline exceeded`)
	require.NoError(t, err)
	result := withPrometheus(t, map[string]string{
		"query": `{"result": []}`,
		"targets": `{"activeTargets": [{"labels": {"job": "nodeobit", "instance": "192.0.2.1:8080"}, "health": "down", "lastError": ` +
			string(reason) + `}]}`,
	}).checkScrape(t.Context())
	assert.Equal(t, "Prometheus cannot scrape nodeobit at 192.0.2.1:8080: context deadline exceeded.", result.Message)
}

func TestHonorLabelsInAStoreThatDoesNotScrape(t *testing.T) {
	e := withPrometheus(t, map[string]string{"query": oneSeries(`{"exported_namespace": "shop"}`)})
	assert.Contains(t, e.checkHonorLabels(t.Context()).Message, "have the label exported_namespace")
	e.settings.Pushes = true
	assert.Equal(t, Skipped, e.checkHonorLabels(t.Context()).Status)
}

func TestRules(t *testing.T) {
	e := withPrometheus(t, map[string]string{"query": oneSeries("{}"), "rules": `{"groups": []}`})
	assert.Equal(t, "Prometheus has loaded none of nodeobit's alert rules.", e.checkRules(t.Context()).Message)

	bundle := deploy.Bundle{Name: "nodes", Alerts: []string{"Old", "New"}}
	for want, loaded := range map[string][]promv1.AlertingRule{
		"The bundle nodes in Prometheus lacks New.":         {{Name: "Old"}},
		"Prometheus cannot evaluate New: duplicate series.": {{Name: "Old"}, {Name: "New", Health: "err", LastError: "duplicate series"}},
	} {
		fault, isFaulty := faultOf(bundle, loaded, nil)
		assert.True(t, isFaulty)
		assert.Equal(t, want, fault.Message)
	}
}
