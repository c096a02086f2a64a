package evidence_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhatTheFilesShowOfOtherOrders(t *testing.T) {
	const late = 17 * 60
	transition := func(second int, change, reason string) string {
		kind, status, _ := strings.Cut(change, " ")
		message := fmt.Sprintf("Status condition transitioned, Type: %s, Status: %s, Reason: %s", kind, status, reason)
		return event(second, second, "NodeClaim/c", "karpenter", kind, message)
	}
	taken := func(reason string) string {
		return onNode(0, "karpenter", "DisruptionTerminating", "Disrupting Node: "+reason)
	}
	removed := func(second int) string { return onNode(second, "node-controller", "RemovingNode", "") }
	silent := onNode(60, "node-controller", "NodeNotReady", "")
	blocked := event(1, late-30, "Node/n", "karpenter", "FailedDraining", "Failed to drain node, 1 pods are waiting to be evicted")
	terminating := claimDump(condition(0, "DisruptionReason", "Empty") + condition(5, "InstanceTerminating", ""))
	elsewhere := event(late, late, "Node/other", "kubelet", "NodeReady", "")
	deleting := event(10, late, "Node/n", "karpenter", "DisruptionBlocked", "Node is deleting or marked for deletion")
	joined := karpenter(-9000, "registered nodeclaim", both)
	reboot := karpenter(0, "committed node reboot", `"NodeClaim":{"name":"c"}`) + chosen(0, "unhealthy")
	ended := func(reason string) string {
		return karpenter(200, "reboot reached terminal outcome", `"NodeClaim":{"name":"c"},"reason":"`+reason+`"`)
	}
	fargate := strings.NewReplacer(`"name":"n"`, `"name":"fargate-ip-10-0-0-1"`, `"host":"n"`, `"host":"fargate-ip-10-0-0-1"`).Replace
	for name, c := range map[string]struct {
		files []string
		want  string
	}{
		"an empty node stays, by Events": {[]string{taken("Empty") + silent + removed(late)}, "n empty terminated termination-stalled"},
		"by Events, and still there":     {[]string{taken("Empty") + silent + deleting}, "n empty in-progress termination-stalled"},
		"nothing shows that it stayed":   {[]string{taken("Empty") + silent + elsewhere}, "n empty in-progress"},
		"by Events and its Node":         {[]string{taken("Empty"), nodeDump(late)}, "n empty in-progress termination-stalled"},
		"by Events and its NodeClaim": {[]string{taken("Empty") + silent + removed(late), terminating},
			"n empty terminated termination-stalled"},
		"by a dump alone":                  {[]string{terminating, nodeDump(late)}, "n empty in-progress termination-stalled"},
		"it goes in time":                  {[]string{taken("Empty") + silent + removed(90) + elsewhere}, "n empty terminated"},
		"a pod blocked it after all":       {[]string{taken("Empty") + blocked + removed(late)}, "n empty terminated drain-stalled"},
		"its pods may have taken the time": {[]string{taken("Drifted") + removed(late)}, "n drifted terminated"},
		"the cloud echoes the call": {[]string{taken("Drifted") + onNode(30, "karpenter", "InstanceTerminating", "") + removed(late)},
			"n drifted terminated termination-stalled"},

		"a reboot":          {[]string{reboot + ended("RebootSucceeded")}, "n repair! recovered"},
		"an invalid reboot": {[]string{reboot + ended("RebootFailed")}, "n repair! cancelled"},
		"a reboot that fails": {[]string{reboot + karpenter(1200, "reboot failed, replacing node", both) + removal(1201, 1290)},
			"n repair! terminated"},
		"a reboot, by Events": {[]string{joined, transition(5, "Initialized True -> Unknown", "Rebooting") + silent +
			transition(200, "Rebooting True -> False", "RebootSucceeded")}, "n repair! recovered"},
		"a repair, by Events": {[]string{taken("Unhealthy") + removed(90)}, "n repair! terminated"},
		"a repair for Azure's spot notice": {[]string{karpenter(0, "selected repair policy", node+`,"condition":"PreemptionScheduled"`) +
			chosen(1, "unhealthy")}, "n spot-interruption in-progress"},

		"a Fargate node ends": {[]string{fargate(onPod(0, "kubelet", "Killing", "Stopping container web") + silent + removed(90))}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, strings.Join(newAudit().of(t, c.files...).verdicts(), "; "))
		})
	}
}

func TestAnEventProtectsAPodOnlyUntilALaterDump(t *testing.T) {
	blocked := event(-600, -60, "Node/n", "karpenter", "DisruptionBlocked",
		`Pod has "karpenter.sh/do-not-disrupt" annotation (Pod=shop/web)`)
	for second, protected := range map[int]bool{-300: true, -30: false} {
		ready := fmt.Sprintf(`"conditions":[{"type":"Ready","status":"True","lastTransitionTime":%q}],`, stamp(second))
		dump := strings.Replace(runningPod, `"phase"`, ready+`"phase"`, 1)
		assert.Equal(t, protected, newAudit().of(t, blocked, dump, nodeDump(60)).obituaries[0].Pods[0].DoNotDisrupt, second)
	}
}
