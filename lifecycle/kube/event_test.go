package kube_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/recording"
	"github.com/nodeobit/nodeobit/lifecycle/story"
)

func TestAWatchedEventAboutAForeignKindSaysNothing(t *testing.T) {
	for _, c := range []struct {
		kind, apiVersion string
		read             bool
	}{
		{"Node", "v1", true},
		{"Node", "", true},
		{"Node", "longhorn.io/v1beta2", false},
		{"NodeClaim", "karpenter.sh/v1beta1", true},
		{"NodeClaim", "example.com/v1", false},
	} {
		t.Run(c.kind+" "+c.apiVersion, func(t *testing.T) {
			about := corev1.ObjectReference{Kind: c.kind, APIVersion: c.apiVersion, Name: "n"}
			change := kube.Change{Seen: story.Start, Type: watch.Added, Source: lifecycle.Source{Watched: true}, Object: &corev1.Event{
				InvolvedObject: about, Reason: "TerminatingOnInterruption", Message: "Interruption triggered termination",
				Source: corev1.EventSource{Component: "karpenter"}, FirstTimestamp: metav1.NewTime(story.Start),
			}}
			translator, inspected := story.Translator, false
			translator.Inspect = func(kube.Change) { inspected = true }

			o, err := translator.Translate(change)
			require.NoError(t, err)
			assert.Equal(t, c.read, len(o.Facts) > 0)
			assert.Equal(t, c.read, inspected)

			var line bytes.Buffer
			require.NoError(t, recording.Write(&line, translator, change))
			if !c.read {
				assert.Empty(t, line.String())
				return
			}
			recorded, err := recording.Decode(line.Bytes())
			require.NoError(t, err)
			assert.Equal(t, about, recorded.Object.(*corev1.Event).InvolvedObject)
		})
	}
}
