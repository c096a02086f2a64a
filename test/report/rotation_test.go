package report_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeobit/nodeobit/test/internal/cloud"
	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

func TestARotationLive(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, rig.Options{Karpenter: true})
	c.InstallRecordCRD()
	// With a deadline, Karpenter chooses a node although a budget blocks its drain.
	c.UpdateNodePool(func(pool *karpv1.NodePool) {
		pool.Spec.Template.Spec.TerminationGracePeriod = &metav1.Duration{Duration: time.Hour}
	})
	c.AllowDisruptions("0")
	installed := c.StartNodeobit(rig.Run{Args: []string{"--leader-elect", "-n", "default", "--settle", "1s", "--rotation-stall", "5s"}})
	nodes := c.LaunchNodes(3)
	first, blocked, last := nodes[0], nodes[1], nodes[2]
	// Each needs a node to itself.
	for i, app := range []string{"checkout", "ledger", "search"} {
		c.Deploy(rig.App{Name: app, CPU: "3", On: nodes[i], StartTime: 3 * time.Second})
	}
	budget := c.BlockEviction("ledger")
	p, feed := visitUI(t, c.Kubeconfig(rig.AdminUser)), process.Start(t, c.Command("list", "--watch"))
	shows := func(selector, pattern string) {
		t.Helper()
		took := p.waitFor(selector, pattern)
		t.Logf("%s showed %q after %s", selector, pattern, took.Round(time.Millisecond))
		assert.Less(t, took, 5*time.Second, pattern)
	}
	listed := func() string { return strings.Join(strings.Fields(c.Exec("list").Stdout), " ") }

	for _, node := range nodes {
		node.MarkDrifted()
		// Karpenter goes by the stamps, which are whole seconds.
		drifted := node.Claim().StatusConditions().Get(karpv1.ConditionTypeDrifted).LastTransitionTime
		wait.Until(t, "the next second", func() bool { return time.Since(drifted.Time) > time.Second })
	}
	shows(".rotation", "pool default 0 done, 0 under way, 3 to go.*paused: it has a disruption budget of 0")
	assert.Regexp(t, "no record of a disruption. Rotation of pool default 0 done, 0 under way, 3 to go.*paused", listed())

	t.Log("the first node waits for a replacement that does not join")
	c.Cloud.Configure(func(config *cloud.Config) { config.NoBoot = true })
	c.AllowDisruptions("1")
	wait.Until(t, "a replacement", func() bool { return len(c.Nodes()) == 4 && first.HasTaint(rig.DisruptedTaint) })
	c.Cloud.Configure(func(config *cloud.Config) { config.NoBoot = false })
	shows(".rotation", "0 done, 1 under way, 2 to go.*"+first.Name+" waits for its replacement .*, which waits on the kubelet.*allows 1 node at a time")
	shows(".open", first.Name+" drifted: waiting .* for its replacement.*kubectl describe nodeclaim")
	shows(".births", "joining for .*waiting on the kubelet")
	for _, node := range c.Nodes() {
		if node.Object() == nil {
			node.Boot()
		}
	}

	t.Log("the drain of the second is blocked")
	first.WaitGone()
	shows(".rotation", "1 done, .*harm 1 outage of")
	wait.Until(t, "the second drain", func() bool { return blocked.Object().DeletionTimestamp != nil })
	shows(".rotation", "1 done, 1 under way, 1 to go.*The drain of "+blocked.Name+` waits for shop/ledger-\S+ \(PodDisruptionBudget ledger\)`)
	shows(".open", "^Open now: . "+blocked.Name+` drifted: waiting \S+ for the drain.*left until the deadline.*kubectl describe pdb -n shop ledger`)

	t.Log("the pool is paused midway")
	c.AllowDisruptions("0")
	shows(".rotation", "paused: it has a disruption budget of 0.*kubectl get nodepool default.*PodDisruptionBudget ledger")
	p.screenshot("rotation")
	c.Delete(budget)
	blocked.WaitGone()
	shows(".rotation", "2 done, 0 under way, 1 to go.*paused")
	assert.NotContains(t, p.shown(".rotation"), "ledger")

	t.Log("the terminal and a new process say the same")
	c.WaitRecord(blocked.Name, "done")
	assert.Regexp(t, "2 done, 0 under way, 1 to go .* harm 2 outages that add up to .* paused", listed())
	wait.Until(t, "list --watch to say so", func() bool {
		return strings.Contains(strings.Join(strings.Fields(feed.Stdout()), " "), "2 done, 0 under way, 1 to go. The pool is paused")
	})
	assert.NotContains(t, feed.Stdout(), "1 done, 0 under way, 1 to go", "a node is counted from its NodeClaim's end until its record's")
	installed.Stop()
	shows("#status", "the installed nodeobit has been down since")
	installed.Start()
	wait.Until(t, "the rotation's series", func() bool { return installed.Metrics().Sum("nodeobit_rotation_finding", "pool", "default") == 1 })
	series := installed.Metrics()
	assert.EqualValues(t, 2, series.Sum("nodeobit_rotation_nodes", "state", "done"))
	assert.EqualValues(t, 1, series.Sum("nodeobit_rotation_waiting_nodes", "reason", "pool-paused"))
	assert.Greater(t, series.Sum("nodeobit_rotation_outage_seconds"), 4.0)

	c.AllowDisruptions("1")
	last.WaitGone()
	shows(".rotation", "finished: 3 nodes done")
	p.click(".rotation button")
	assert.ElementsMatch(t, []string{first.Name, blocked.Name, last.Name}, p.texts("h3"))
}
