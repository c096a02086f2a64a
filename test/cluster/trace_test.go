package cluster_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/test/internal/collector"
	"github.com/nodeobit/nodeobit/test/internal/jaeger"
	"github.com/nodeobit/nodeobit/test/internal/kubelet"
	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

var settleQuickly = []string{"--settle", "5s"}

func TestTraceOfAConsolidation(t *testing.T) {
	t.Parallel()
	const secret = "hunter2-planted"
	c := rig.Start(t, rig.Options{Karpenter: true})
	c.InstallRecordCRD()
	backend := jaeger.Start(t)
	spans := collector.Start(t, backend.CollectorOverlay())
	nodeobit := c.StartNodeobit(rig.Run{Args: append([]string{"--log-level", "debug"}, settleQuickly...), Env: spans.GRPCEnv()})
	recording := filepath.Join(t.TempDir(), "watch.jsonl")
	recorder := process.Start(t, c.Command("record", "--output", recording, "--log-level", "debug"))
	node, _ := c.UnderutilizedNode()
	c.Deploy(rig.App{Name: "vault", On: node, Edit: func(pod *corev1.PodTemplateSpec) {
		pod.Annotations = map[string]string{"example.com/token": secret}
		pod.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "TOKEN", Value: secret}}
		pod.Spec.Containers[0].Args = []string{"--token=" + secret}
	}})

	node.KeepInstance()
	c.Consolidate(node)
	wait.Until(t, "the drain's spans, while the instance is still there", func() bool {
		traces := spans.TracesOf(node.Name)
		return len(traces) == 1 && len(traces[0].Named("drain")) == 1 && len(traces[0].Named("evict")) == 3
	})
	node.WaitUnknown()
	assert.Nil(t, spans.TracesOf(node.Name)[0].Root())
	assertJaegerShowsTheDrainSoFar(t, backend, node.Name, spans.TracesOf(node.Name)[0])
	node.RemoveInstance()

	trace := spans.WaitTrace(node.Name)
	assertJaegerJoinsTheParts(t, backend, node.Name, trace)
	c.WaitRecord(node.Name, "done")
	t.Logf("%d writes of the record", len(c.RecordWrites(trace.ID)))
	assert.LessOrEqual(t, len(c.RecordWrites(trace.ID)), 7)
	assert.Len(t, spans.Traces(), 1)
	root := trace.Root()
	assertVerdict(t, trace, "underutilized", "true", "terminated")
	assertInOrder(t, trace, "mark consolidatable", "taint", "drain", "terminate", "NotReady", "Unknown", "lease GC")
	drain := trace.Named("drain")[0]
	require.Len(t, trace.Children(drain), 3)
	for _, evict := range trace.Children(drain) {
		assert.Equal(t, "evict", evict.Name)
		assert.Equal(t, rig.Namespace, evict.Attributes["k8s.namespace.name"])
		assert.False(t, evict.Start.Before(drain.Start) || evict.End.After(drain.End), "an eviction lies within the drain")
	}
	for _, s := range trace.Spans {
		assert.False(t, s.Error, s.Name)
		assert.False(t, s.Start.Before(root.Start) || s.End.After(root.End), "%s lies within the root", s.Name)
	}
	assert.Equal(t, "nodeobit.dev/termination", trace.Named("terminate")[0].Scope)
	assert.Equal(t, "true", trace.Named("Unknown")[0].Attributes["nodeobit.expected"])
	assert.Contains(t, eventNames(trace.Named("NotReady")[0]), "daemonset-cycling")

	require.Zero(t, recorder.Stop())
	audit := c.Exec("audit", "-o", "json", recording)
	var audited struct {
		Disruptions []struct{ TraceID, Cause string }
	}
	require.NoError(t, json.Unmarshal([]byte(audit.Stdout), &audited), audit.Stderr)
	assert.Equal(t, []struct{ TraceID, Cause string }{{trace.ID, "underutilized"}}, audited.Disruptions)

	recorded, err := os.ReadFile(recording)
	require.NoError(t, err)
	require.Contains(t, string(recorded), `"vault-`)
	for name, text := range map[string]string{"recording": string(recorded), "spans": spans.Raw(), "audit": audit.Stdout,
		"logs": nodeobit.Stdout() + nodeobit.Stderr() + recorder.Stderr()} {
		assert.Zero(t, strings.Count(text, secret), "the secret is in the %s", name)
	}
}

// Karpenter is installed after nodeobit has started.
func TestTracesOfACancelledDriftADriftAndALostNode(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, rig.Options{})
	spans := collector.Start(t)
	c.StartNodeobit(rig.Run{Args: settleQuickly, Env: spans.HTTPEnv()})
	c.StartKarpenter()
	nodes := c.LaunchNodes(2)
	node, lost := nodes[0], nodes[1]
	c.Deploy(rig.App{Name: "ledger", On: lost})
	lost.PowerOff()

	node.StallDrift().Cancel()
	cancelled := spans.WaitTrace(node.Name)
	assertVerdict(t, cancelled, "drifted", "true", "cancelled")
	assert.ElementsMatch(t, []string{"node disruption", "mark drifted", "taint"},
		slices.DeleteFunc(cancelled.Names(), func(name string) bool {
			return name == "announce" // withheld, and only if the taint stayed for over 2 seconds
		}))

	lost.WaitUnknown()
	wait.Until(t, "the page's link to lead somewhere", func() bool { return len(spans.TracesOf(lost.Name)) == 1 })
	node.Drift()
	lost.RemoveInstance()
	lost.DeleteClaim()

	var drifted collector.Trace
	wait.Until(t, "the second trace of the drifted node", func() bool {
		traces := spans.TracesOf(node.Name)
		i := slices.IndexFunc(traces, func(trace collector.Trace) bool { return trace.ID != cancelled.ID && trace.Root() != nil })
		if i >= 0 {
			drifted = traces[i]
		}
		return i >= 0
	})
	assertVerdict(t, drifted, "drifted", "true", "terminated")
	assertInOrder(t, drifted, "mark drifted", "taint", "drain", "terminate", "NotReady", "lease GC")
	assert.Len(t, spans.TracesOf(node.Name), 2)

	trace := spans.WaitTrace(lost.Name)
	assertVerdict(t, trace, "instance-lost", "false", "terminated")
	assertInOrder(t, trace, "Unknown", "lease GC")
	unknown := trace.Named("Unknown")[0]
	assert.True(t, unknown.Error)
	assert.Equal(t, "false", unknown.Attributes["nodeobit.expected"])
	assert.Contains(t, eventNames(unknown), "node-lost")
	assert.Len(t, spans.TracesOf(lost.Name), 1)
}

func TestTraceWithoutKarpenter(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, rig.Options{})
	spans := collector.Start(t)
	c.StartNodeobit(rig.Run{Args: []string{"--settle", "10s"}, Env: spans.HTTPEnv()})
	nodes := c.BootNodes(kubelet.Config{Name: "worker"}, kubelet.Config{Name: "old", Old: true}, kubelet.Config{Name: "spare"})
	worker, old := nodes[0], nodes[1]
	old.Cordon()
	c.Deploy(rig.App{Name: "web", On: worker, StopTime: time.Second})
	old.Delete()

	worker.Drain()
	worker.ShutDown()
	worker.WaitNotReady()
	worker.Delete()

	trace := spans.WaitTrace(worker.Name)
	assertVerdict(t, trace, "manual", "true", "terminated")
	assertInOrder(t, trace, "drain", "NotReady", "lease GC")
	assert.Len(t, trace.Named("evict"), 1)
	assert.Contains(t, eventNames(spans.WaitTrace(old.Name).Named("lease GC")[0]), "lease-leaked")
	assert.Len(t, spans.Traces(), 2)

	for _, command := range []string{"run", "record"} {
		refused := c.Exec(command, "--kubeconfig", c.Kubeconfig(rig.NobodyUser))
		assert.Equal(t, 2, refused.ExitCode)
		assert.Regexp(t, `\Anodeobit: missing permission to list and watch nodes, .*pods, .*\n\z`, refused.Stderr)
	}
}

func assertVerdict(t *testing.T, trace collector.Trace, cause, planned, outcome string) {
	t.Helper()
	root := trace.Root()
	assert.Equal(t, "node disruption", root.Name)
	assert.Equal(t, []string{cause, planned, outcome},
		[]string{root.Attributes["nodeobit.cause"], root.Attributes["nodeobit.planned"], root.Attributes["nodeobit.outcome"]})
}

// assertInOrder wants one span of each name under the root, each starting no sooner than the last.
// Kubernetes stamps whole seconds, so two starts within one second have no order.
func assertInOrder(t *testing.T, trace collector.Trace, names ...string) {
	t.Helper()
	var last time.Time
	for _, name := range names {
		spans := trace.Named(name)
		require.Len(t, spans, 1, "%s among %v", name, trace.Names())
		assert.Equal(t, trace.Root().SpanID, spans[0].ParentID, name)
		assert.GreaterOrEqual(t, spans[0].Start.Unix(), last.Unix(), "%s starts in order", name)
		last = spans[0].Start
	}
}

func eventNames(s collector.Span) (names []string) {
	for _, e := range s.Events {
		names = append(names, e.Name)
	}
	return names
}
