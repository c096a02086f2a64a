package evidence_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func controllerLine(second int, file, body string) string {
	return strings.Replace(klog(second, body), "2220 kubelet.go", "1 "+file, 1)
}

func kuredLine(second int, message string) string {
	return fmt.Sprintf("time=%q level=info msg=%q\n", stamp(second), message)
}

func handlerLine(second int, text string) string {
	return at(second).Format("2006/01/02 15:04:05") + " INF " + text + "\n"
}

func eventBridge(detailType, detail string) string {
	return fmt.Sprintf(`{"version":"0","detail-type":%q,"source":"aws.ec2","time":%q,"detail":{%s}}`+"\n", detailType, stamp(0), detail)
}

func cloudTrail(name, rest string) string {
	return fmt.Sprintf(`{"eventTime":%q,"eventSource":"ec2.amazonaws.com","eventName":%q,%s}`, stamp(0), name, rest)
}

func cloudAudit(service, method, resource, rest string) string {
	return fmt.Sprintf(`{"protoPayload":{"serviceName":%q,"methodName":%q,"resourceName":%q%s},"timestamp":%q}`+"\n",
		service, method, resource, rest, stamp(0))
}

// cleanedUp is all that Karpenter logs of an instance that something else ended.
var cleanedUp = karpenter(-9000, "registered nodeclaim", both+`,"provider-id":"aws:///zone-a/i-1"`) + removal(100, 101)

func dumpedNode(annotations, spec, ready string) string {
	return fmt.Sprintf(`{"kind":"Node","metadata":{"name":"n","annotations":{%s}},"spec":{%s},`+
		`"status":{"conditions":[{"type":"Ready","status":%q,"lastTransitionTime":%q}]}}`+"\n", annotations, spec, ready, stamp(100))
}

type told struct{ evidence, want string }

// checkEach also reads the lines newest first, as log stores export them.
func checkEach(t *testing.T, cases map[string]told) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			a := newAudit().of(t, c.evidence)
			assert.Equal(t, c.want, strings.Join(a.verdicts(), "; "))
			assert.Empty(t, a.skipped)
			lines := slices.Collect(strings.Lines(c.evidence))
			slices.Reverse(lines)
			assert.Equal(t, a.stories(), newAudit().of(t, strings.Join(lines, "")).stories(), "newest first")
		})
	}
}

func TestLogsOfAutoscalerAndControllerManagers(t *testing.T) {
	const lifecycle = "node_lifecycle_controller.go"
	tainted := controllerLine(0, "delete.go", "Successfully added ToBeDeletedTaint on node n")
	checkEach(t, map[string]told{
		"idle":        {controllerLine(0, "static_autoscaler.go", "Starting main loop") + controllerLine(1, "other.go", "more"), ""},
		"a candidate": {controllerLine(0, "static_autoscaler.go", "n is unneeded since 2025-12-31 23:40:00 +0000 UTC"), ""},
		"slow to begin": {tainted + controllerLine(9, "actuator.go", "Scale-down: removing node n, utilization: {0.2}"),
			"n scale-down in-progress"},
		"given up": {tainted + controllerLine(120, "delete.go", "Successfully released ToBeDeletedTaint on node n"),
			"n scale-down cancelled"},
		"and then removed": {tainted + controllerLine(90, lifecycle, `"Controller observed a Node deletion" node="n"`),
			"n scale-down terminated"},
		"only its messages": {stamp(0) + "\tScale-down: removing empty node \"n\"\n", "n scale-down in-progress"},
		"sentences": {controllerLine(0, "controller_utils.go", "Recording status change NodeNotReady event message for node n") +
			controllerLine(60, lifecycle, "Controller observed a Node deletion: n"), "n instance-lost! terminated"},
		"keys": {controllerLine(0, "controller_utils.go",
			`"Recording status change event message for node" status="NodeNotReady" node="n"`) +
			controllerLine(60, lifecycle, `"Node is healthy again, removed all taints" node="n"`), "n unknown! recovered"},
		"JSON": {fmt.Sprintf(`{"ts":%d,"caller":"record/event.go:1","msg":"Event occurred","v":0,"object":{"name":"n"},"kind":"Node",`+
			`"reason":"RemovingNode","message":"gone"}`+"\n", at(0).UnixMilli()), "n unknown! terminated"},
	})
}

func TestKuredsLog(t *testing.T) {
	draining := kuredLine(0, "Reboot required") + kuredLine(1, "Draining node n")
	rebooted := kuredLine(40, "Triggering reboot for node n")
	annotated := `"weave.works/kured-reboot-in-progress":"` + stamp(0) + `"`
	checkEach(t, map[string]told{
		"idle":      {kuredLine(0, "Reboot not required"), ""},
		"rebooting": {draining + rebooted, "n reboot in-progress"},
		"back":      {draining + rebooted + kuredLine(200, "Uncordoning node n"), "n reboot recovered"},
		"a failed drain": {draining + kuredLine(30, "Error draining n: timeout") + kuredLine(31, "Uncordoning node n"),
			"n reboot cancelled"},
		"forced": {draining + kuredLine(30, "Error draining n: timeout") + rebooted + shutdown(45) + killed(45, web),
			"n reboot in-progress shutdown-before-drain"},
		"an old release": {draining + kuredLine(40, "Commanding reboot for node: n"), "n reboot in-progress"},
		"JSON": {`{"level":"info","msg":"Triggering reboot for node n","time":"` + stamp(0) + `"}` + "\n",
			"n reboot in-progress"},
		"beside a dump":        {draining + dumpedNode("", `"unschedulable":true`, "True"), "n reboot in-progress"},
		"no managedFields":     {dumpedNode(annotated, `"unschedulable":true`, "True"), "n reboot in-progress"},
		"the same, while down": {dumpedNode(annotated, `"unschedulable":true`, "Unknown"), "n reboot in-progress"},
		"waiting for the lock": {dumpedNode(annotated, "", "True"), ""},
	})
	assert.True(t, newAudit().of(t, draining+rebooted).obituaries[0].Drain.Finished)
	assert.False(t, newAudit().of(t, draining+kuredLine(30, "Error draining n: timeout")+rebooted).obituaries[0].Drain.Finished)

	_, err := newAudit().Read("file", strings.NewReader(kuredLine(0, "Draining node n")))
	assert.ErrorContains(t, err, "a program whose log is not read", "nothing shows that it is kured's")
}

func TestTerminationHandlersLog(t *testing.T) {
	notice := func(kind, description string) string {
		event := fmt.Sprintf(`{"Description":%q,"Kind":%q,"NodeName":"n"}`, description, kind)
		return handlerLine(0, "Adding new event to the event store event="+event)
	}
	draining := handlerLine(1, "Draining the node node_name=n")
	checkEach(t, map[string]told{
		"idle": {handlerLine(0, "Started watching for interruption events"), ""},
		"maintenance": {notice("SCHEDULED_EVENT", "system-reboot will occur between a and b") + draining,
			"n cloud-maintenance in-progress"},
		"from a queue": {notice("SQS_TERMINATE", "ASG Lifecycle Termination event received. Instance will be interrupted") + draining,
			"n scale-down in-progress"},
		"a launch": {notice("ASG_LAUNCH_LIFECYCLE", "ASG Lifecycle Launch event received."), ""},
		"a recommendation": {notice("REBALANCE_RECOMMENDATION", "Rebalance") + handlerLine(1, "Node successfully cordoned node_name=n"),
			""},
		"only the end": {handlerLine(9, `Node successfully cordoned and drained node_name=n reason="Spot ITN received. \n"`),
			"n spot-interruption in-progress"},
		"JSON": {`{"level":"info","kind":"SPOT_ITN","node-name":"n","time":"` + stamp(0) + `","message":"Requesting instance drain"}` +
			"\n" +
			`{"level":"info","node_name":"n","time":"` + stamp(1) + `","message":"Draining the node"}` + "\n",
			"n spot-interruption in-progress"},
	})
}

func TestCloudsRecords(t *testing.T) {
	const terminated = `"requestParameters":{"instancesSet":{"items":[{"instanceId":"i-1"}]}},"userAgent":"aws-cli/2"`
	evicted := cloudTrail("BidEvictedEvent", `"serviceEventDetails":{"instanceIdSet":["i-1"]}`)
	warning := eventBridge("EC2 Spot Instance Interruption Warning", `"instance-id":"i-1"`)
	const kubectl = `,"requestMetadata":{"callerSuppliedUserAgent":"kubectl/v1"},"response":{"kind":"Status"}`
	checkEach(t, map[string]told{
		"a spot notice":   {warning + cleanedUp, "n spot-interruption terminated"},
		"the same in SQS": {fmt.Sprintf(`{"Messages":[{"Body":%q}]}`+"\n", warning) + cleanedUp, "n spot-interruption terminated"},
		"a recommendation": {eventBridge("EC2 Instance Rebalance Recommendation", `"instance-id":"i-1"`) + cleanedUp,
			"n unknown! terminated"},
		"maintenance": {eventBridge("AWS Health Event",
			`"eventTypeCategory":"scheduledChange","affectedEntities":[{"entityValue":"i-1"}]`) +
			cleanedUp, "n cloud-maintenance terminated"},
		"lookup-events": {fmt.Sprintf(`{"Events":[{"EventName":"a","EventSource":"b","CloudTrailEvent":%q}]}`+"\n", evicted) + cleanedUp,
			"n spot-interruption terminated"},
		"via EventBridge": {eventBridge("AWS Service Event via CloudTrail", evicted[1:len(evicted)-1]) + cleanedUp,
			"n spot-interruption terminated"},
		"by hand": {cloudTrail("TerminateInstances", terminated) + "\n" + cleanedUp, "n manual terminated"},
		"denied": {cloudTrail("TerminateInstances", terminated+`,"errorCode":"Denied"`) + "\n" + cleanedUp,
			"n unknown! terminated"},
		"a node named as its instance": {warning + strings.ReplaceAll(removal(100, 101), `"n"`, `"i-1"`),
			"i-1 spot-interruption terminated"},

		"GKE: deleted": {cloudAudit("k8s.io", "io.k8s.core.v1.nodes.delete", "core/v1/nodes/n", kubectl), "n manual terminated"},
		"GKE: denied": {cloudAudit("k8s.io", "io.k8s.core.v1.nodes.delete", "core/v1/nodes/n", kubectl+`,"status":{"code":7}`),
			""},
		"GKE: Longhorn's node": {cloudAudit("k8s.io", "io.longhorn.v1.nodes.delete", "longhorn.io/v1/namespaces/a/nodes/n", kubectl), ""},
		"GKE: preempted": {cloudAudit("compute.googleapis.com", "compute.instances.preempted", "projects/p/zones/z/instances/n", "") +
			onNode(70, "node-controller", "NodeNotReady", ""), "n spot-interruption in-progress"},
	})

	asYAML := "---\ninsertId: a\nprotoPayload:\n  '@type': a\n  methodName: io.k8s.core.v1.nodes.delete\n" +
		"  resourceName: core/v1/nodes/n\n  authenticationInfo:\n    principalEmail: operator@example.com\ntimestamp: '" + stamp(0) + "'\n"
	assert.Equal(t, []string{"n manual in-progress"}, newAudit().of(t, asYAML).verdicts(), "as gcloud prints it by default")

	a := newAudit().of(t, warning)
	assert.Empty(t, a.obituaries, "the instance may be no node")
	require.Len(t, a.skipped, 1)
	assert.Equal(t, 1, a.skipped[0].Telling)
}

func TestEventsOfCloudsAndKubelets(t *testing.T) {
	silent, rebooted := onNode(100, "node-controller", "NodeNotReady", ""), onNode(200, "kubelet", "Rebooted", "")
	ready := onNode(205, "kubelet", "NodeReady", "")
	updating := onNode(0, "", "Drain", "Draining node to update config.")
	checkEach(t, map[string]told{
		"AKS: redeployed":  {onNode(0, "monitor", "RedeployScheduled", "") + silent, "n cloud-maintenance in-progress"},
		"AKS: only frozen": {onNode(0, "monitor", "VMEventScheduled", "Freeze Scheduled: soon") + silent, "n unknown! in-progress"},
		"AKS: only advised": {onNode(0, "monitor", "PreemptScheduled", "SpotRebalanceRecommendation Advisory") + silent,
			"n unknown! in-progress"},
		"AKS: a repair alone":    {onNode(0, "", "NodeReimageStart", "Node auto-repair is initiating"), "n repair! in-progress"},
		"OpenShift: draining":    {updating, "n reboot in-progress"},
		"OpenShift: a quick one": {updating + onNode(60, "", "Reboot", "Node will reboot into config a") + rebooted, "n reboot recovered"},
		"OpenShift: a dump": {dumpedNode(`"machineconfiguration.openshift.io/state":"Working"`, `"unschedulable":true`, "True"),
			"n reboot in-progress"},

		"a reboot, then NotReady": {rebooted + onNode(200, "kubelet", "NodeNotReady", "") + ready, "n unknown! recovered"},
		"a reboot that trails":    {silent + onNode(199, "kubelet", "NodeReady", "") + rebooted, "n unknown! recovered"},
		"two reboots":             {rebooted + onNode(900, "kubelet", "Rebooted", ""), "n unknown! recovered; n unknown! recovered"},
		"Alloy's JSON": {stamp(0) + ` {job="events", namespace="default"} {"eventRV":"1","kind":"Node","msg":"Disrupting Node: Empty",` +
			`"name":"n","reason":"DisruptionTerminating"}` + "\n", "n empty in-progress"},
	})
}

func TestANodeIsNotCalledLostWithoutItsEventsSource(t *testing.T) {
	rows := func(header, source string) string {
		return "LAST,OBJECT,REASON,MESSAGE" + header + "\n" +
			stamp(0) + ",pod/" + web + ",Scheduled,Successfully assigned a to n" + source + "\n" +
			stamp(99) + ",pod/" + web + ",NodeNotReady,Node is not ready" + source + "\n" +
			stamp(99) + ",node/n,NodeNotReady,down" + source + "\n"
	}
	assert.Equal(t, []string{"n unknown! in-progress node-lost"}, newAudit().of(t, rows(",SOURCE", ",node-controller")).verdicts())
	a := newAudit().of(t, rows("", ""))
	assert.Equal(t, []string{"n unknown! in-progress"}, a.verdicts())
	assert.Contains(t, strings.Join(a.notes, "\n"), "no source")
}

func TestAzuresPortalSaysTheZoneInItsHeader(t *testing.T) {
	a := newAudit().of(t, "\"TimeGenerated [UTC]\",ObjectKind,Name,Reason,Message,\"LastSeen [UTC]\"\n"+
		`"12/31/2025, 11:51:00.000 PM",Node,n,RemovingNode,gone,"12/31/2025, 11:50:00.000 PM"`+"\n")
	require.Len(t, a.obituaries, 1)
	assert.Equal(t, at(0), a.obituaries[0].Start)
	assert.Empty(t, a.notes)
}

func TestNodeClaimsThatNameNoNode(t *testing.T) {
	expired := func(second int, claim string) string {
		return karpenter(second, "deleting expired nodeclaim", `"NodeClaim":{"name":"`+claim+`"}`)
	}
	tainted := func(second int, node string) string {
		return karpenter(second, "tainted node", `"Node":{"name":"`+node+`"}`)
	}
	repaired := karpenter(0, "deleting unhealthy node", `"NodeClaim":{"name":"d"}`)
	checkEach(t, map[string]told{
		"alone":         {expired(0, "c"), "c expired in-progress"},
		"with its node": {expired(0, "c") + tainted(1, "n"), "n expired in-progress"},
		"two of one cause": {expired(0, "c") + expired(0, "d") + tainted(1, "m") + tainted(2, "n"),
			"m expired in-progress; n expired in-progress"},
		"two of two causes": {expired(0, "c") + repaired + tainted(1, "m") + tainted(2, "n"),
			"m unknown! in-progress; n unknown! in-progress"},
		"with another node":  {expired(0, "c") + tainted(3600, "n"), "c expired in-progress; n unknown! in-progress"},
		"perhaps with it":    {expired(0, "c") + onNode(90, "node-controller", "RemovingNode", ""), "n unknown! terminated"},
		"one that never ran": {karpenter(0, "annotated nodeclaim", `"NodeClaim":{"name":"c"}`), ""},
	})
}

func TestADumpFromBeforeDisruptionReasonProvesNoManualDeletion(t *testing.T) {
	assert.Equal(t, []string{"n unknown in-progress"},
		newAudit().of(t, nodeDump(60), claimDump(condition(-9000, "Launched", ""))).verdicts())
	assert.Equal(t, []string{"n manual in-progress"}, newAudit().of(t, nodeDump(60), claimDump(condition(9, "Drained", ""))).verdicts())
}
