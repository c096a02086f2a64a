package doctor

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// behindProxy is an API server whose every Service has port 80, and is answered for by the handler.
func behindProxy(service http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/proxy") {
			service(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: "own", Name: "server"},
			Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}},
		})
	}
}

func answering(code int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(code)
		_, _ = w.Write([]byte(body))
	}
}

var firewalled = answering(http.StatusServiceUnavailable, `{"kind": "Status", "message": "dial tcp: i/o timeout"}`)

func leaderWith(t *testing.T, text string) func() metrics {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	require.NoError(t, err)
	return func() metrics { return families }
}

func TestCollector(t *testing.T) {
	const (
		sent    = "# TYPE nodeobit_traces_sent_total counter\nnodeobit_traces_sent_total 3\n"
		refused = "# TYPE nodeobit_traces_dropped_total counter\nnodeobit_traces_dropped_total{reason=\"rejected\"} 1\n"
	)
	endpoint := corev1.EnvVar{Name: "OTEL_EXPORTER_OTLP_ENDPOINT", Value: "http://server/" + secret}
	hidden := corev1.EnvVar{Name: endpoint.Name, ValueFrom: &corev1.EnvVarSource{}}
	headers := corev1.EnvVar{Name: "OTEL_EXPORTER_OTLP_HEADERS", Value: secret}
	off := corev1.EnvVar{Name: "OTEL_TRACES_EXPORTER", Value: "none"}
	accepting, locked := answering(http.StatusOK, ""), answering(http.StatusUnauthorized, secret)
	for name, c := range map[string]struct {
		env     []corev1.EnvVar
		answer  http.HandlerFunc
		metrics string
		want    Status
	}{
		"none is set":                       {nil, locked, "", Skipped},
		"tracing is off":                    {[]corev1.EnvVar{endpoint, off}, locked, "", Skipped},
		"a sign-in page":                    {[]corev1.EnvVar{endpoint}, answering(http.StatusOK, "<html>"), "", Unknown},
		"nodeobit has no credentials":       {[]corev1.EnvVar{endpoint}, locked, "", Failed},
		"its credentials are not yet tried": {[]corev1.EnvVar{endpoint, headers}, locked, "", Unknown},
		"its credentials have worked":       {[]corev1.EnvVar{endpoint, headers}, locked, sent, OK},
		"the address is in a Secret":        {[]corev1.EnvVar{hidden}, accepting, "", Unknown},
		"it worked once, and is away now":   {[]corev1.EnvVar{endpoint}, firewalled, sent, Unknown},
		"it refuses real spans":             {[]corev1.EnvVar{endpoint}, accepting, sent + refused, Failed},
	} {
		e := examOf(t, behindProxy(c.answer), c.env...)
		e.leader = leaderWith(t, c.metrics)
		result := e.checkCollector(t.Context())
		assert.Equal(t, c.want, result.Status, "%s: %s", name, result.Message)
		assert.NotContains(t, result.Message+result.Fix, secret, name)
	}
}

func TestTheVariableForTracesHasTheWholePath(t *testing.T) {
	var asked string
	e := examOf(t, behindProxy(func(_ http.ResponseWriter, r *http.Request) { asked = r.URL.Path }),
		corev1.EnvVar{Name: "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", Value: "http://server/spans"},
		corev1.EnvVar{Name: "OTEL_EXPORTER_OTLP_ENDPOINT", Value: "http://server/all"})
	assert.Equal(t, OK, e.checkCollector(t.Context()).Status)
	assert.Equal(t, "/api/v1/namespaces/own/services/http:server:80/proxy/spans", asked)
}
