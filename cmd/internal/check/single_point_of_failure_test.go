package check_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestSinglePointOfFailure(t *testing.T) {
	two := func() *story.Story { return plainPool().Pod("a", ofWeb).Pod("b", ofWeb) }
	runForecasts(t, "single-point-of-failure", map[string]forecast{
		"one replica":          {plainPool().Pod("a", ofWeb), rules.Info, "one ready replica", predicts(rules.WorkloadOutage)},
		"the other is leaving": {two().Evict("b"), rules.Info, "one ready replica", predicts(rules.WorkloadOutage)},
		"one node":             {two(), rules.Warning, "all 2 of its ready replicas on one node", predicts(rules.WorkloadOutage)},

		"paced by a budget": {story: budget(two(), "web", 2, 1, 2)},
		"two nodes":         {story: withSecondNode(two()).Pod("c", ofWeb, onSecondNode)},
		"a Job":             {story: plainPool().Pod("a", story.OwnedBy("Job", "report"))},
	})
}

func TestItsSeverityIsThatOfTheOutage(t *testing.T) {
	const name = "single-point-of-failure"
	assert.Regexp(t, "^warning: .*wants 3 replicas and has one", said(t, name, serving(), `Deployment {`+named+`, "spec": {"replicas": 3}}`))
	assert.Empty(t, said(t, name, serving(story.Priority(-1))), "a placeholder")

	settings := rules.DefaultSettings()
	settings.Severities = map[rules.Name]rules.Severity{rules.WorkloadOutage: rules.Critical}
	assert.Regexp(t, "^critical: ", saidWith(t, settings, name, serving()))
	settings.OutageSlack = time.Hour
	assert.Regexp(t, "^info: ", saidWith(t, settings, name, serving()))
}
