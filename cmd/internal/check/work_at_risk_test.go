package check_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodeobit/nodeobit/lifecycle/story"
)

func TestWorkAtRisk(t *testing.T) {
	job := func(rest string) string { return `Job {` + named + `, ` + rest + `}` }
	onDisruption := func(action string) string {
		return `"podFailurePolicy": {"rules": [{"action": "` + action + `", "onPodConditions": [{"type": "DisruptionTarget"}]}]}`
	}
	ofJob := plainPool().Pod("a", story.OwnedBy("Job", "web"))
	for object, want := range map[string]string{
		job(`"spec": {"backoffLimit": 0}`):                                  "^warning: Job shop/web has no retry left",
		job(`"spec": {"backoffLimit": 2}, "status": {"failed": 2}`):         "^warning: ",
		job(`"spec": {"backoffLimit": 6, ` + onDisruption("FailJob") + `}`): "^warning: ",
		job(`"spec": {"backoffLimit": 2}, "status": {"failed": 1}`):         "^$",
		job(`"spec": {"backoffLimit": 0, ` + onDisruption("Ignore") + `}`):  "^$",
		webService: "^info: .*The Job itself was not given",
	} {
		assert.Regexp(t, want, said(t, "work-at-risk", ofJob, object), object)
	}
	assert.Regexp(t, "^warning: Pod shop/a has no controller", said(t, "work-at-risk", plainPool().Pod("a", story.Bare)))
	assert.Empty(t, said(t, "work-at-risk", plainPool().Pod("a", story.Bare, story.DoNotDisrupt)))
	assert.Empty(t, said(t, "work-at-risk", plainPool().Pod("a", story.Bare, story.Priority(-1))))
}
