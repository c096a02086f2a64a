package check_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestDoNotDisrupt(t *testing.T) {
	runForecasts(t, "do-not-disrupt", map[string]forecast{
		"the node will expire": {plainPool().Pod("a", ofWeb, story.DoNotDisrupt), rules.Warning, "no deadline",
			predicts(rules.DrainStalled)},
		"a Job": {plainPool().Pod("a", story.OwnedBy("Job", "train"), story.DoNotDisrupt), rules.Info, "Job shop/train",
			predicts(rules.DrainStalled)},
		"no expiry": {pool("Never", "").Pod("a", ofWeb, story.DoNotDisrupt), rules.Info, "no deadline",
			predicts(rules.DrainStalled)},
		"a deadline": {pool("720h", "45s").Pod("a", ofWeb, story.DoNotDisrupt), rules.Info, "deadline of 45s",
			predicts(rules.ForcedEviction)},

		"not Karpenter's node": {story: story.Unmanaged().Pod("a", ofWeb, story.DoNotDisrupt)},
	})
}

func TestDoNotDisruptCanBeADuration(t *testing.T) {
	of := func(duration string) string {
		return said(t, "do-not-disrupt", plainPool().Pod("a", ofWeb, func(p *corev1.Pod) {
			p.Annotations["karpenter.sh/do-not-disrupt"], p.Status.StartTime = duration, new(metav1.NewTime(story.Start))
		}).At(time.Hour))
	}
	assert.Empty(t, of("30m"))
	assert.Regexp(t, "^info: .*for another 1m", of("61m"))
	assert.Regexp(t, "^warning: ", of("48h"))
}
