package cluster_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

type forecast struct {
	Nodes    int
	Findings []struct {
		Check, Severity, Message string
		Object                   struct{ Name string }
	}
}

// about returns the objects that a check has findings on.
func (f forecast) about(check string) (names []string) {
	for _, finding := range f.Findings {
		if finding.Check == check {
			names = append(names, finding.Object.Name)
		}
	}
	return names
}

func TestCheckPredictsABlockedDrainAndChangesNothing(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, rig.Options{Karpenter: true})
	check := func(exit int) (f forecast) {
		t.Helper()
		result := c.Exec("check", "--nodepool", "default", "--fail-on", "warning", "-o", "json")
		require.Equal(t, exit, result.ExitCode, result.Stdout+result.Stderr)
		require.NoError(t, json.Unmarshal([]byte(result.Stdout), &f))
		return f
	}
	node := c.LaunchNodes(1)[0]
	assert.Empty(t, check(0).Findings)
	c.Deploy(rig.App{Name: "checkout", Replicas: 2, On: node})
	together := check(1)
	assert.Equal(t, 1, together.Nodes)
	assert.Equal(t, []string{"checkout"}, together.about("single-point-of-failure"))

	c.Deploy(rig.App{Name: "ledger", On: node, TolerateAll: true})
	budget := c.BlockEviction("checkout")
	before := check(1)
	assert.Equal(t, []string{"ledger"}, before.about("tolerates-disruption"))
	assert.Equal(t, []string{budget.Name}, before.about("budget-blocks"))
	assert.Empty(t, before.about("node-blocked"))

	node.DeleteClaim()
	wait.Until(t, "the drain", func() bool { return node.Claim().StatusConditions().Get("Drained") != nil })
	assert.Equal(t, []string{node.Name}, check(1).about("node-blocked"))
	for _, pod := range c.Pods("checkout") {
		assert.Nil(t, pod.DeletionTimestamp, "the budget blocks the drain, as predicted")
	}

	misspelt := c.Exec("check", "--nodepool", "general")
	assert.Equal(t, 2, misspelt.ExitCode)
	assert.Contains(t, misspelt.Stderr, "pools with nodes: default")
	assert.NotEmpty(t, c.Requests(rig.NodeobitUser))
	assert.Empty(t, c.Writes(rig.NodeobitUser))
}
