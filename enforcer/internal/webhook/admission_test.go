package webhook

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"

	"github.com/nodeobit/nodeobit/alerts/metric"
)

var answers = metric.WebhookAnswers.NewCounters(prometheus.NewRegistry())

var server = &Server{URL: "https://nodeobit.test/", Answers: answers, Routes: []Route{
	HoldDaemonSets(func(node string) bool { return node == "dying" }),
	{Name: "not-now", Resource: "pods/eviction", Admit: func(*admissionv1.AdmissionRequest) Answer {
		return Refuse(http.StatusTooManyRequests, "it is the last ready pod")
	}},
}}

func postTo(t *testing.T, path, body string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	server.Handler().ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodPost, path, strings.NewReader(body)))
	return response
}

func post(t *testing.T, body string) *httptest.ResponseRecorder {
	return postTo(t, "/hold-daemonsets", body)
}

func TestARouteIsRegisteredAndCanRefuse(t *testing.T) {
	hook := server.hooks()[1]
	assert.Equal(t, "not-now.nodeobit.dev", hook.Name)
	assert.Equal(t, "https://nodeobit.test/not-now", *hook.ClientConfig.URL)
	assert.Equal(t, []string{"pods/eviction"}, hook.Rules[0].Resources)

	var review admissionv1.AdmissionReview
	require.NoError(t, json.Unmarshal(postTo(t, "/not-now", `{"request": {"uid": "7"}}`).Body.Bytes(), &review))
	assert.False(t, review.Response.Allowed)
	assert.EqualValues(t, http.StatusTooManyRequests, review.Response.Result.Code)
	assert.Equal(t, "it is the last ready pod", review.Response.Result.Message)
}

func podFor(node, owner, moreSpec string) string {
	return fmt.Sprintf(`{"metadata": {"ownerReferences": [{"kind": %q, "controller": true}]}, "spec": {%s "affinity": {"nodeAffinity":
		{"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": [%q]}]}]}}}}}`,
		owner, moreSpec, node)
}

func TestEveryPodIsAllowedAndFewAreGated(t *testing.T) {
	const ours = `{"name":"nodeobit.dev/node-shutting-down"}`
	for name, c := range map[string]struct{ pod, gates string }{
		"a DaemonSet's, for the dying node": {podFor("dying", "DaemonSet", ""), ours},
		"with another's gate":               {podFor("dying", "DaemonSet", `"schedulingGates": [{"name": "quota"}],`), `{"name":"quota"},` + ours},

		"for another node":  {pod: podFor("joining", "DaemonSet", "")},
		"not a DaemonSet's": {pod: podFor("dying", "ReplicaSet", "")},
		"bound already":     {pod: podFor("dying", "DaemonSet", `"nodeName": "dying",`)},
		"gated already":     {pod: podFor("dying", "DaemonSet", `"schedulingGates": [`+ours+`],`)},
		"unreadable":        {pod: `{"spec": 7}`},
	} {
		t.Run(name, func(t *testing.T) {
			var review admissionv1.AdmissionReview
			answer := post(t, `{"request": {"uid": "7", "operation": "CREATE", "kind": {"kind": "Pod"}, "object": `+c.pod+`}}`)
			require.NoError(t, json.Unmarshal(answer.Body.Bytes(), &review))
			assert.True(t, review.Response.Allowed)
			assert.EqualValues(t, "7", review.Response.UID)
			if c.gates == "" {
				assert.Empty(t, review.Response.Patch)
			} else {
				assert.JSONEq(t, `[{"op": "add", "path": "/spec/schedulingGates", "value": [`+c.gates+`]}]`, string(review.Response.Patch))
			}
		})
	}
}

func TestABadRequestFailsTheCallWhichTheServerIgnores(t *testing.T) {
	for _, body := range []string{"", "{}", "[", `{"request": {"name": "` + strings.Repeat("x", largestReview) + `"}}`} {
		assert.Equal(t, http.StatusBadRequest, post(t, body).Code)
	}
	for _, hook := range server.hooks() {
		assert.Equal(t, registrationv1.Ignore, *hook.FailurePolicy)
	}
}
