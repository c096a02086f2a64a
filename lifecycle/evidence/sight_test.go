package evidence_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

const trace = "edf30ce52693f1611673f724c568e542"

var ownLog = "time=" + stamp(0) + " level=INFO msg=started version=v1 sendsTraces=false\n" +
	`{"time":"` + stamp(1) + `","level":"WARN","msg":"cannot follow the cluster","resource":"pods"}` + "\n" +
	"time=" + stamp(70) + ` level=INFO msg="step ended" controller=drain node=n step=drain traceID=` + trace + " took=1m0s\n"

func TestOnlyEvidenceOfNodesShowsThatNoneWasDisrupted(t *testing.T) {
	for content, want := range map[string]string{
		dumpedNode("", "", "True"):                        "",
		onNode(0, "kubelet", "NodeHasNoDiskPressure", ""): "",
		karpenter(0, "starting", `"a":1`):                 "",
		kuredLine(0, "Reboot not required"):               "",
		runningPod:                                        "nothing in it would tell",
		onPod(0, "kubelet", "Pulled", ""):                 "nothing in it would tell",
		"5m   Normal   Pulled   pod/a   Pulled\n":         "nothing in it would tell",
		cloudTrail("DescribeInstances", `"a":1`):          "nothing in it would tell",

		controllerLine(0, "node_lifecycle_controller.go", `"Missing timestamp for Node" node="n"`): "nothing in it would tell",

		controllerLine(0, "gc_controller.go", `"Forced deletion of orphaned Pod succeeded" pod="a/b"`): "line 1 of file0 is a sign",
		controllerLine(0, "static_autoscaler.go", "Removing unregistered node aws:///a/i-1"):           "line 1 of file0 is a sign",

		onPod(0, "karpenter", "Evicted", "Evicted pod: Drifted"):        "line 1 of file0 is a sign",
		onNode(0, "karpenter", "SpotInterrupted", ""):                   "line 1 of file0 is a sign",
		kuredLine(0, "Node ID: n") + kuredLine(9, "Uncordoning node n"): "line 2 of file0 is a sign",
	} {
		a := newAudit().of(t, content)
		require.Empty(t, a.obituaries, content)
		assert.Equal(t, want == "", a.Blindness() == "", content)
		assert.Contains(t, a.Blindness(), want, content)
	}
}

func TestSkippedLinesThatSpeakOfADisruptionAreCounted(t *testing.T) {
	wrapped := regexp.MustCompile(`(.{45})`).ReplaceAllString(chosen(9, "empty"), "$1\n")
	for content, want := range map[string]bool{
		wrapped: true,
		controllerLine(9, "other.go", "Draining node n"): true,
		"Dear diary\n":                       false,
		`{"cut":"off` + "\n" + removal(1, 9): false,
		`{"apiVersion":"a/v1","kind":"PrometheusRule","metadata":{},"spec":{"alert":"KubeNodeNotReady"}}` + "\n": false,
	} {
		a, telling := newAudit().of(t, karpenter(0, "starting", `"a":1`)+content), 0
		require.NotEmpty(t, a.skipped, content)
		for _, s := range a.skipped {
			telling += s.Telling
		}
		assert.Equal(t, want, telling > 0, content)
	}
}

func TestOurOwnWordsAreAVerdictAndNoEvidence(t *testing.T) {
	var announced rules.Obituary
	announced.Node, announced.Pool, announced.TraceID = "n", "apps", trace
	announced.Cause, announced.Planned, announced.Start, announced.AsOf = lifecycle.CauseDrifted, true, at(0), at(0)
	a := newAudit().of(t, event(0, 0, "Deployment/web", "nodeobit", "NodeDisrupted", announced.Announcement()))
	assert.Empty(t, a.obituaries)
	assert.Equal(t, []lifecycle.Disruption{announced.Disruption}, a.sketches)

	a = newAudit().of(t, "5m  Normal  NodeDisrupted  deployment/web  "+announced.Announcement()+"\n")
	require.Len(t, a.sketches, 1)
	assert.WithinDuration(t, lifecycle.Undated.Add(-5*time.Minute), a.sketches[0].Start, time.Second)

	a = newAudit().of(t, ownLog)
	assert.Empty(t, a.skipped)
	require.Len(t, a.sketches, 1)
	assert.Equal(t, []lifecycle.Step{{Name: lifecycle.StepDrain, Start: at(10), End: at(70)}}, a.sketches[0].Steps)

	unknown := strings.Replace(announced.Announcement(), "drifted", "shop-secret", 1)
	assert.Empty(t, newAudit().of(t, event(0, 0, "Deployment/web", "nodeobit", "NodeDisrupted", unknown)).sketches)
}
