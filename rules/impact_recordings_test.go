package rules_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/story"
)

// The count shares nothing with the model: it replays each pod's states, and reads no timestamp of theirs.
func TestTheGapsAgreeWithAPlainCountOfEachRecording(t *testing.T) {
	eachRecording(t, func(t *testing.T, changes []kube.Change) {
		obituaries := judgeChanges(changes)
		reported := map[string][]lifecycle.Downtime{}
		for _, o := range obituaries {
			for _, i := range o.Impact {
				reported[i.Name] = append(reported[i.Name], i.Downtimes...)
			}
		}
		counted := countGaps(changes, obituaries[0].Start.Add(-time.Second))
		require.NotEmpty(t, counted)
		assert.Equal(t, counted, reported)
	})
}

// countGaps returns, by app, the stretches with no ready pod that began after that time.
func countGaps(changes []kube.Change, after time.Time) map[string][]lifecycle.Downtime {
	ready, emptied, gaps := map[string][]string{}, map[string]time.Time{}, map[string][]lifecycle.Downtime{}
	for _, c := range changes {
		pod, ok := c.Object.(*corev1.Pod)
		if !ok || pod.Namespace != story.Namespace {
			continue
		}
		app := pod.Labels["app"]
		had := len(ready[app]) > 0
		ready[app] = slices.DeleteFunc(ready[app], func(name string) bool { return name == pod.Name })
		if c.Type != watch.Deleted && pod.DeletionTimestamp == nil &&
			slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
				return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
			}) {
			ready[app] = append(ready[app], pod.Name)
		}
		switch has := len(ready[app]) > 0; {
		case had && !has:
			emptied[app] = c.Seen
		case has && !had && emptied[app].After(after):
			gaps[app] = append(gaps[app], lifecycle.Downtime{Start: emptied[app].UTC(), End: c.Seen.UTC()})
		}
	}
	return gaps
}
