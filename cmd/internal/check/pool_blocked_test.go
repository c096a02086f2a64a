package check_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/lifecycle/story"
)

func driftedPool() *story.Story { return plainPool().Condition("Drifted", metav1.ConditionTrue, "") }

func withBudget(budget string) string {
	return `NodePool {"metadata": {"name": "default"}, "spec": {"disruption": {"budgets": [{"nodes": "10%"}, ` + budget + `]}}}`
}

func TestPoolBlocked(t *testing.T) {
	limited := func(limit string) string {
		return `NodePool {"metadata": {"name": "default"}, "spec": {"limits": {"cpu": ` + limit + `}}, "status": {"resources": {"cpu": "4"}}}`
	}
	for _, c := range []struct {
		story      *story.Story
		pool, want string
	}{
		{driftedPool(), withBudget(`{"nodes": "0"}`), "^warning: .*budget of 0.*1 drifted node"},
		{driftedPool(), withBudget(`{"nodes": "0%", "reasons": ["Drifted"]}`), "^warning: .*that is Drifted"},
		{plainPool(), withBudget(`{"nodes": "0"}`), "^info: "},
		{driftedPool(), withBudget(`{"nodes": "0", "reasons": ["Empty"]}`), "^info: "},
		{driftedPool(), withBudget(`{"nodes": "0", "schedule": "@daily", "duration": "8h"}`), `^info: .*for 8h from each "@daily"`},
		{driftedPool(), withBudget(`{"nodes": "100"}`), "^$"},
		{plainPool(), limited("4"), "^warning: NodePool default uses 4 of its limit of 4 cpu"},
		{plainPool(), limited(`"6"`), "^info: "},
		{driftedPool(), limited("6"), "^warning: "},
		{driftedPool(), limited("8"), "^$"},
	} {
		assert.Regexp(t, c.want, said(t, "pool-blocked", c.story, c.pool), c.pool)
	}
}

func TestAStaleEventIsNotQuoted(t *testing.T) {
	const blocked = "DisruptionBlocked"
	before := plainPool().Event(blocked, "Node is nominated for a pending pod").At(time.Minute).Condition("Drifted", metav1.ConditionTrue, "")
	assert.Empty(t, said(t, "node-blocked", before))
	assert.Empty(t, said(t, "node-blocked", driftedPool().At(time.Minute).Event(blocked, "Node isn't initialized")))
	assert.Contains(t, said(t, "node-blocked", driftedPool(), withBudget(`{"nodes": "0"}`)), "its NodePool has a disruption budget of 0")
}
