package webhook

import (
	"encoding/json"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// admitted returns the pod as the API server would store it.
func admitted(t *testing.T, route Route, pod string) string {
	t.Helper()
	answer := route.Admit(&admissionv1.AdmissionRequest{
		Operation: admissionv1.Create, Kind: metav1.GroupVersionKind{Kind: "Pod"}, Object: runtime.RawExtension{Raw: []byte(pod)},
	})
	require.Nil(t, answer.refusal)
	text, err := json.Marshal(append([]addition{}, answer.patch...))
	require.NoError(t, err)
	patch, err := jsonpatch.DecodePatch(text)
	require.NoError(t, err)
	patched, err := patch.Apply([]byte(pod))
	require.NoError(t, err)
	return string(patched)
}

func TestPreStopAddsItsSleepToTheGracePeriod(t *testing.T) {
	route := PreStop(func(*corev1.Pod) time.Duration { return 4500 * time.Millisecond })
	const sleep, own = `"preStop": {"sleep": {"seconds": 5}}`, `{"lifecycle": {"preStop": {"exec": {}}}}`
	want := `{"metadata": {"annotations": {"a": "b", "nodeobit.dev/pre-stop": "5s"}}, "spec": {"terminationGracePeriodSeconds": 6,
		"containers": [{"lifecycle": {` + sleep + `}}, ` + own + `, {"lifecycle": {"later": 1, ` + sleep + `}}]}}`
	assert.JSONEq(t, want, admitted(t, route, `{"metadata": {"annotations": {"a": "b"}},
		"spec": {"terminationGracePeriodSeconds": 1, "containers": [{}, `+own+`, {"lifecycle": {"later": 1}}]}}`))
	for _, unchanged := range []string{want, `{"spec": {"terminationGracePeriodSeconds": 0, "containers": [{}]}}`} {
		assert.JSONEq(t, unchanged, admitted(t, route, unchanged))
	}
}

func TestDrainToleratingNarrowsEveryTerm(t *testing.T) {
	route := DrainTolerating(func(*corev1.Pod) bool { return true })
	const ours, zone = `{"key": "nodeobit.dev/leaving", "operator": "DoesNotExist"}`, `{"key": "zone", "operator": "Exists"}`
	required := func(terms string) string {
		return `"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [` + terms + `]}}`
	}
	term := func(requirements string) string { return `{"matchExpressions": [` + requirements + `]}` }
	for before, after := range map[string]string{
		`"podAffinity": {}`:                         `"podAffinity": {}, ` + required(term(ours)),
		`"nodeAffinity": {}`:                        required(term(ours)),
		required(term(zone) + ", {}," + term(zone)): required(term(zone+","+ours) + ", {}," + term(zone+","+ours)),
		required(term(ours)):                        required(term(ours)),
	} {
		assert.JSONEq(t, `{"spec": {"affinity": {`+after+`}}}`, admitted(t, route, `{"spec": {"affinity": {`+before+`}}}`))
	}
	assert.JSONEq(t, `{"spec": {"affinity": {`+required(term(ours))+`}}}`, admitted(t, route, `{"spec": {}}`))
}
