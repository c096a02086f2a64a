package cluster_test

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeobit/nodeobit/test/internal/cloud"
	"github.com/nodeobit/nodeobit/test/internal/kubelet"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

type verdict struct {
	Cause, Outcome     string
	ClockOffsetSeconds float64
	Findings           []struct{ Rule, Severity string }
	Symptoms           struct{ From time.Time }
	Impact             []struct {
		Name      string
		Recovered bool
	}
}

// faults names the findings that are a warning or worse.
func (v verdict) faults() (rules []string) {
	for _, f := range v.Findings {
		if f.Severity != "info" {
			rules = append(rules, f.Rule)
		}
	}
	return rules
}

func verdictsOf(t *testing.T, c *rig.Cluster, node *rig.Node) []verdict {
	t.Helper()
	result := c.Exec("list", "--node", node.Name, "-o", "json")
	var all struct{ Disruptions []verdict }
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &all), result.Stderr)
	return all.Disruptions
}

func waitLost(t *testing.T, n *rig.Nodeobit, node *rig.Node) {
	t.Helper()
	wait.Until(t, node.Name+" to be lost", func() bool {
		return n.Metrics().Sum("nodeobit_disruption_finding", "node", node.Name, "rule", "node-lost") == 1
	})
}

func TestKubeletsWithWrongClocks(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, rig.Options{Karpenter: true, Cloud: cloud.Config{Kubelet: kubelet.Config{ClockOffset: -5 * time.Minute}}})
	c.InstallRecordCRD()
	behind := c.LaunchNodes(1)[0]
	others := c.BootNodes(kubelet.Config{Name: "ahead", ClockOffset: 5 * time.Minute},
		kubelet.Config{Name: "spare", ClockOffset: 7 * time.Second})
	ahead := others[0]
	c.Deploy(rig.App{Name: "checkout", StopTime: time.Second, On: behind})
	c.Deploy(pinnedApp(ahead, rig.App{Name: "web"}))
	nodeobit := c.StartNodeobit(rig.Run{Args: []string{"--settle", "2s", "--follow", "5s"}})

	ahead.PowerOff()
	behind.KeepInstance()
	behind.DeleteClaim()
	behind.WaitNotReady()
	waitSuppressed(t, nodeobit, behind.Name)
	waitLost(t, nodeobit, ahead)
	behind.RemoveInstance()
	ahead.Delete()
	waitAllDone(t, c, 2)

	assert.Len(t, c.Records(), 2, "a wrong clock alone is no disruption")
	planned, lost := verdictsOf(t, c, behind)[0], verdictsOf(t, c, ahead)[0]
	assert.Equal(t, "manual", planned.Cause)
	assert.Empty(t, planned.faults())
	assert.InDelta(t, -300, planned.ClockOffsetSeconds, 1)
	assert.Equal(t, "instance-lost", lost.Cause)
	assert.Equal(t, []string{"node-lost"}, lost.faults())
	assert.InDelta(t, 300, lost.ClockOffsetSeconds, 1)
}

func TestAnAPIServerThatIsAwayInMidDrain(t *testing.T) {
	t.Parallel()
	for _, away := range []time.Duration{20 * time.Second, 90 * time.Second} {
		t.Run(away.String(), func(t *testing.T) {
			t.Parallel()
			c := rig.Start(t, rig.Options{Karpenter: true})
			c.InstallRecordCRD()
			nodeobit := c.StartNodeobit(rig.Run{Args: []string{"--settle", "2s", "--leader-elect"}})
			draining, steady, dying := c.LaunchNodes(1)[0], c.BootNode("steady"), c.BootNode("dying")
			// A budget would not hold the drain: it lets a pod go once the node controller has marked that as not ready.
			c.Deploy(rig.App{Name: "checkout", Replicas: 2, On: draining, DoNotDisrupt: true})
			c.Deploy(pinnedApp(steady, rig.App{Name: "web", Replicas: 2}))
			c.Deploy(pinnedApp(dying, rig.App{Name: "cache"}))
			dying.Cordon() // the scheduler is slow to hear of its death, and would put evicted pods there
			draining.KeepInstance()
			draining.DeleteClaim()
			c.WaitRecord(draining.Name, "drain")

			// Stalled kubelets make sure that the node controller writes Unknown before they renew again.
			c.APIServer.Kill()
			draining.Hang()
			steady.Hang()
			dying.PowerOff()
			time.Sleep(away) // the outage itself
			c.APIServer.Start()
			for _, node := range []*rig.Node{draining, steady} {
				node.WaitUnknown()
				node.Recover()
			}
			draining.WaitReady()
			steady.WaitReady()

			waitLost(t, nodeobit, dying)
			c.ReviveKarpenter()
			for _, pod := range c.Pods("checkout") {
				c.Update(&pod, func() { delete(pod.Annotations, karpv1.DoNotDisruptAnnotationKey) })
			}
			draining.WaitNotReady()
			waitSuppressed(t, nodeobit, draining.Name)
			draining.RemoveInstance()
			c.WaitRecord(draining.Name, "done")

			planned := verdictsOf(t, c, draining)
			require.Len(t, planned, 1)
			assert.False(t, planned[0].Symptoms.From.IsZero())
			for _, v := range slices.Concat(planned, verdictsOf(t, c, steady)) {
				// The node controller marks the pods of an Unknown node as not ready, so their Services do lose them.
				assert.Subset(t, []string{"workload-outage"}, v.faults())
				for _, workload := range v.Impact {
					assert.True(t, workload.Recovered, workload.Name)
				}
			}
			assert.EqualValues(t, 1, nodeobit.Metrics().Sum("nodeobit_disruption_finding", "rule", "node-lost"))
		})
	}
}
