package cluster_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeobit/nodeobit/test/internal/collector"
	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

const plannedTermination = "nodeobit_node_planned_termination"

// neverUnknown keeps a busy test machine from making nodes look lost.
const neverUnknown = 10 * time.Minute

type storedObituary struct {
	Node, Cause, Outcome, TraceID, Cluster string
	Closed                                 bool
	Findings                               []struct{ Rule, Severity string }
	Facts                                  []struct{ Kind string }
	Actions                                []struct{ Name, Result string }
}

func (o storedObituary) hasGap() bool {
	return slices.ContainsFunc(o.Facts, func(f struct{ Kind string }) bool { return f.Kind == "unobserved" })
}

func obituariesFrom(t *testing.T, c *rig.Cluster, args ...string) []storedObituary {
	t.Helper()
	result := c.Exec(append(args, "-o", "json")...)
	var all struct{ Disruptions []storedObituary }
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &all), result.Stderr)
	return all.Disruptions
}

func closedLines(processes ...*rig.Nodeobit) (n int) {
	for _, p := range processes {
		n += strings.Count(p.Stderr(), `"msg":"disruption closed"`)
	}
	return n
}

func waitSuppressed(t *testing.T, n *rig.Nodeobit, node string) {
	t.Helper()
	wait.Until(t, "the symptoms of "+node+" to be expected", func() bool { return n.Metrics().Sum(plannedTermination, "node", node) == 1 })
}

// bareNode has no kubelet, so deleting it is the quickest whole disruption.
func bareNode(c *rig.Cluster, name string) *corev1.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue,
		LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now()}}
	c.Create(node)
	return node
}

func TestHistoryOfANodeWhoseControllerIsKilledAtEachStep(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, rig.Options{Karpenter: true})
	c.InstallRecordCRD()
	spans := collector.Start(t)
	nodeobit := c.StartNodeobit(rig.Run{Args: []string{"--settle", "5s", "--cluster-name", "test"}, Env: spans.GRPCEnv()})
	recording := filepath.Join(c.Dir, "watch.jsonl.gz")
	recorder := process.Start(t, c.Command("record", "--output", recording))
	node := c.LaunchNodes(1)[0]
	c.Deploy(rig.App{Name: "checkout", Replicas: 2, StopTime: time.Second, On: node})
	pod := c.Pods("checkout")[0].Name
	volume := &storagev1.VolumeAttachment{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: storagev1.VolumeAttachmentSpec{
		Attacher: "csi.example.com", NodeName: node.Name, Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: new("data")}}}
	c.Create(volume)
	node.KeepInstance()
	killAt := func(stage string) {
		t.Helper()
		c.WaitRecord(node.Name, stage)
		nodeobit.Restart()
	}

	drift := node.StallDrift()
	budget := c.BlockEviction("checkout")
	killAt("taint")
	drift.Replacement.Boot()
	killAt("drain")
	assert.Regexp(t, `(?s)drifted +in-progress.*waiting .* for the drain: .*`+pod, c.Exec("list").Stdout)
	c.Delete(budget)
	wait.Until(t, "Karpenter to wait for the volume", func() bool {
		return node.Claim().StatusConditions().Get(karpv1.ConditionTypeVolumesDetached) != nil
	})
	killAt("detach volumes")
	c.Delete(volume)
	killAt("terminate")
	node.WaitNotReady()
	nodeobit.Restart()
	node.WaitUnknown()
	nodeobit.Restart()
	waitSuppressed(t, nodeobit, node.Name)
	spans.Stop()
	node.RemoveInstance()
	killAt("terminated")
	killAt("unsent")
	spans.Start()
	killAt("done")

	waitSuppressed(t, nodeobit, node.Name) // it lingers
	trace := spans.WaitTrace(node.Name)
	assertVerdict(t, trace, "drifted", "true", "terminated")
	assertInOrder(t, trace, "mark drifted", "taint", "drain", "detach volumes", "terminate", "Unknown", "lease GC")
	assert.Len(t, trace.Named("evict"), 3)
	assert.Equal(t, "true", trace.Root().Attributes["nodeobit.gap"])
	for _, s := range trace.Spans {
		assert.False(t, s.Error, s.Name)
	}

	require.NoError(t, c.Client.DeleteAllOf(t.Context(), &corev1.Event{}, client.InNamespace(rig.Namespace)))
	require.NoError(t, c.Client.DeleteAllOf(t.Context(), &corev1.Event{}, client.InNamespace(metav1.NamespaceDefault)))
	require.False(t, c.Get(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: rig.Namespace, Name: pod}}))
	workloadThenPod := `(?s)\AFrom .*Deployment shop/checkout.*\nshop/` + pod + ` was evicted at .*` + node.Name + `.*drifted`
	assert.Regexp(t, workloadThenPod, c.Exec("why", pod).Stdout)
	for _, name := range []string{node.Name, node.ClaimName, trace.ID, trace.Root().Attributes["host.id"], "pod/shop/" + pod} {
		assert.Equal(t, "nodedisruption.nodeobit.dev/"+trace.ID+"\n", c.Exec("why", name, "-o", "name").Stdout, name)
	}

	require.Zero(t, nodeobit.Stop())
	assert.Len(t, spans.Traces(), 1)
	assert.Len(t, c.Records(), 1)
	assert.Positive(t, closedLines(nodeobit))
	require.Zero(t, recorder.Stop())
	var line string
	for l := range strings.Lines(nodeobit.Stderr()) {
		if strings.Contains(l, `"msg":"disruption closed"`) {
			line = l
		}
	}
	keepForLaterReleases(t, ".", map[string][]byte{
		"record.json": indented(t, c.Records()[0].Object), "nodeobit.log": []byte(line), "watch.jsonl.gz": contentOf(t, recording),
	})
}

func TestHistoryOfFiftyNodesWhoseControllerIsKilledAtRandom(t *testing.T) {
	t.Parallel()
	const count, seed = 50, 5
	c := rig.Start(t, rig.Options{Karpenter: true, NodeMonitorGracePeriod: neverUnknown})
	c.InstallRecordCRD()
	spans := collector.Start(t)
	nodes := c.LaunchNodes(count)
	c.Deploy(rig.App{Name: "web", Replicas: 20, StopTime: time.Second})
	c.BootNode("spare")
	nodeobit := c.StartNodeobit(rig.Run{Args: []string{"--settle", "3s"}, Env: spans.HTTPEnv()})

	t.Cleanup(func() {
		if t.Failed() {
			t.Log(c.Exec("list", "--open").Stdout)
		}
	})

	random, kills := rand.New(rand.NewPCG(seed, 0)), 0
	nextKill := time.Now().Add(time.Second)
	killIfDue := func() {
		if time.Now().After(nextKill) {
			nodeobit.Restart()
			kills, nextKill = kills+1, time.Now().Add(time.Duration(random.Int64N(int64(2*time.Second))))
		}
	}
	// Every fifth node's deletion is stored by the process that saw it. The others take their chance.
	witnessed := map[string]bool{}
	for i, node := range nodes {
		node.KeepInstance() // or a busy machine could make a gap longer than the whole termination
		node.DeleteClaim()
		if i%5 == 0 {
			c.WaitRecord(node.Name, "open")
			witnessed[node.Name] = true
		}
		killIfDue()
	}
	wait.Until(t, "every record to be done", func() bool {
		killIfDue()
		done := 0
		for _, r := range c.Records() {
			if r.Summary.Step == "terminate" {
				c.Cloud.Remove(r.Summary.Node)
			} else if r.State() == "done" {
				done++
			}
		}
		return done >= count
	})
	require.Zero(t, nodeobit.Stop())
	spans.Stop()

	t.Logf("%d kills, %d record writes, %d spans, %d lines", kills, len(c.RecordWrites("")), len(spans.Spans()), closedLines(nodeobit))
	assert.Len(t, spans.Traces(), count) // which fails if two copies of a span differ
	stored := obituariesFrom(t, c, "list")
	require.Len(t, stored, count)
	unproven, logged := 0, regexp.MustCompile(`"traceID":"\w+","obituary":`).FindAllString(nodeobit.Stderr(), -1)
	for _, o := range stored {
		trace := spans.WaitTrace(o.Node)
		assert.Equal(t, o.TraceID, trace.ID)
		assert.Contains(t, logged, `"traceID":"`+o.TraceID+`","obituary":`, o.Node)
		if o.Cause == "unknown" { // only if it was first seen when it was already down, so that it may have failed first
			assert.True(t, o.hasGap(), o.Node)
			assert.False(t, witnessed[o.Node], o.Node)
			for _, down := range trace.Named("NotReady") {
				assert.GreaterOrEqual(t, c.Records(o.Node)[0].CreationTimestamp.Unix(), down.Start.Unix(),
					"%s was stored while Ready", o.Node)
			}
			assertVerdict(t, trace, "unknown", "false", "terminated")
			unproven++
		} else {
			assertVerdict(t, trace, "manual", "true", "terminated")
		}
		assertInOrder(t, trace, "drain", "terminate", "lease GC")
		for _, f := range o.Findings {
			assert.Equal(t, "info", f.Severity, fmt.Sprint(o.Node, " ", f.Rule))
		}
	}
	t.Logf("%d of unknown cause", unproven)
}
