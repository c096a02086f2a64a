package rules_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestAHarmKeepsItsStartAndSaysThatItWasGivenUp(t *testing.T) {
	down := draining(story.Serving).Evict("web").Finish("web")
	early := obituaryOf(t, down.At(2*mnt)).Harms
	late := obituaryOf(t, down.At(20*mnt)).Harms
	require.Len(t, early, 1)
	require.Len(t, late, 1)
	assert.Equal(t, early[0].At, late[0].At)
	assert.True(t, early[0].Ongoing)
	assert.False(t, late[0].Ongoing)
	assert.Contains(t, late[0].Message, "was not back when nodeobit stopped following it")
}

func TestTheRunsOfACronJobAreOneWorkload(t *testing.T) {
	job := func(name string) lifecycle.Workload { return lifecycle.Workload{Kind: "Job", Name: name} }
	assert.Equal(t, lifecycle.Workload{Kind: "CronJob", Name: "nightly"}, rules.OverAllRuns(job("nightly-29976570")))
	assert.Equal(t, job("migrate-20261230"), rules.OverAllRuns(job("migrate-20261230")))
}
