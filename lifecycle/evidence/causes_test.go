package evidence_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var start = time.Date(2025, 12, 31, 23, 50, 0, 0, time.UTC)

func at(second int) time.Time { return start.Add(time.Duration(second) * time.Second) }

func stamp(second int) string { return at(second).Format(time.RFC3339) }

const (
	node = `"Node":{"name":"n"}`
	both = node + `,"NodeClaim":{"name":"c"}`
	web  = "web-7d5bc796c-xr9jz"
)

func karpenter(second int, message, fields string) string {
	return fmt.Sprintf(`{"level":"INFO","time":%q,"logger":"controller","message":%q,%s}`+"\n", stamp(second), message, fields)
}

func removal(from, to int) string {
	return karpenter(from, "tainted node", node) + karpenter(to, "deleted node", node) + karpenter(to+1, "deleted nodeclaim", both)
}

func chosen(second int, reason string) string {
	return karpenter(second, "disrupting node(s)", `"reason":"`+reason+`","disrupted-nodes":[{`+both+`}]`)
}

// event is about "Kind/name", and comes from a component. A kubelet is the node n's.
func event(first, last int, about, from, reason, message string) string {
	kind, name, _ := strings.Cut(about, "/")
	return fmt.Sprintf(`{"kind":"Event","involvedObject":{"kind":%q,"namespace":"shop","name":%q},"source":{"component":%q,"host":"n"},`+
		`"reason":%q,"message":%q,"firstTimestamp":%q,"lastTimestamp":%q}`+"\n", kind, name, from, reason, message, stamp(first),
		stamp(last))
}

func onNode(second int, from, reason, message string) string {
	return event(second, second, "Node/n", from, reason, message)
}

func onPod(second int, from, reason, message string) string {
	return event(second, second, "Pod/"+web, from, reason, message)
}

func klog(second int, body string) string {
	return "I" + at(second).Format("0102 15:04:05") + ".300000    2220 kubelet.go:1] " + body + "\n"
}

func shutdown(second int) string {
	return klog(second, `"Shutdown manager processing shutdown event"`) +
		klog(second, `"Node became not ready" node="n" condition={"message":"node is shutting down"}`)
}

func killed(second int, pod string) string {
	return klog(second, `"Shutdown manager killing pod with gracePeriod" pod="shop/`+pod+`" gracePeriod=20`)
}

func request(second int, user, verb, uri, rest string) string {
	return fmt.Sprintf(`{"kind":"Event","auditID":"1","stage":"ResponseComplete","verb":%q,"requestURI":%q,`+
		`"user":{"username":%q},"requestReceivedTimestamp":%q%s}`+"\n",
		verb, uri, user, stamp(second), rest)
}

func claimDump(conditions string) string {
	return "apiVersion: karpenter.sh/v1\nkind: NodeClaim\nmetadata:\n  name: c\n  deletionTimestamp: " + stamp(0) +
		"\nstatus:\n  nodeName: \"n\"\n  conditions:\n" + conditions
}

// nodeDump is a Node that Karpenter has been draining from the start.
func nodeDump(heartbeat int) string {
	return fmt.Sprintf(`{"kind":"Node","metadata":{"name":"n","deletionTimestamp":%q,`+
		`"labels":{"node.kubernetes.io/exclude-from-external-load-balancers":"karpenter"}},`+
		`"spec":{"taints":[{"key":"karpenter.sh/disrupted"}]},`+
		`"status":{"conditions":[{"type":"Ready","status":"True","lastTransitionTime":%q,"lastHeartbeatTime":%q}]}}`+"\n",
		stamp(0), stamp(-9000), stamp(heartbeat))
}

const runningPod = `{"kind":"Pod","metadata":{"name":"web","namespace":"shop","creationTimestamp":"2025-12-01T00:00:00Z"},` +
	`"spec":{"nodeName":"n"},"status":{"phase":"Running"}}` + "\n"

func condition(second int, kind, message string) string {
	return fmt.Sprintf("  - type: %s\n    status: True\n    message: %s\n    lastTransitionTime: %s\n", kind, message, stamp(second))
}

func TestWhatTheFilesShow(t *testing.T) {
	const controller = "system:serviceaccount:kube-system:"
	silent, gone := onNode(100, "node-controller", "NodeNotReady", ""), onNode(200, "node-controller", "RemovingNode", "")
	interruption := func(kind string) string {
		return karpenter(0, "initiating delete from interruption message", both+`,"messageKind":"`+kind+`"`) + removal(1, 90)
	}
	interrupted := func(reason string) string {
		return onNode(0, "karpenter", reason, "") + onNode(0, "karpenter", "TerminatingOnInterruption", "") + gone
	}
	deadline := func(granted int) string {
		return karpenter(0, "deleting expired nodeclaim", both) + removal(1, 400) + karpenter(200, "deleting pod", fmt.Sprintf(
			`%s,"name":"n","namespace":"shop","name":%q,"pod.terminationGracePeriodSeconds":120,`+
				`"delete.gracePeriodSeconds":%d,"nodeclaim.terminationTime":%q`, node, web, granted, stamp(320)))
	}
	launch := karpenter(0, "created nodeclaim", `"NodeClaim":{"name":"c"}`)
	stuck := claimDump(condition(0, "DisruptionReason", "Empty") + condition(9, "Drained", "") + condition(9, "InstanceTerminating", ""))
	for name, c := range map[string]struct{ files, want string }{
		"0.36 drift": {`{"level":"INFO","time":"` + stamp(0) +
			`","logger":"controller.disruption","message":"disrupting via drift replace, terminating 1 nodes (2 pods) ` +
			`n/m5.large/spot and replacing with node from types a, b"}` + "\n" + removal(60, 70),
			"n drifted terminated"},
		"0.37 expiry": {karpenter(0, "disrupting via expiration delete, terminating 2 nodes (2 pods) m/m5.large/spot, n/m5.large/spot",
			`"command-id":"1"`) + removal(1, 9),
			"m expired in-progress; n expired terminated"},
		"1.9 command alone": {karpenter(0, "disrupting node(s)",
			`"command":"Drifted/1: replace: nodepools=[a]: [m, n] -> [1 replacement] (savings: $0)"`),
			"m drifted in-progress; n drifted in-progress"},
		"a message alone": {stamp(0) + " disrupting via emptiness delete, terminating 1 candidates n/m5.large/spot\n",
			"n empty in-progress"},
		"no decision": {removal(0, 60), "n unknown! terminated"},
		"only considered": {karpenter(0, "marking drifted", both) +
			karpenter(9, "abandoning empty node consolidation attempt due to pod churn, command is no longer valid",
				`"disrupted-nodes":[{`+both+`}]`), ""},
		"cancelled, then taken": {chosen(0, "drifted") +
			karpenter(600, "failed terminating nodes while executing a disruption command", `"nodes":"n"`) + chosen(900, "empty") +
			removal(901, 990), "n drifted cancelled; n empty terminated"},
		"forgotten, then taken": {chosen(0, "underutilized") + chosen(900, "drifted") + removal(901, 990),
			"n underutilized cancelled; n drifted terminated"},
		"forgotten, then reclaimed": {chosen(-9000, "underutilized") + interruption("spot_interrupted"),
			"n underutilized cancelled; n spot-interruption terminated"},
		"a long wait proves nothing": {karpenter(0, "deleting expired nodeclaim", both) + karpenter(3000, "deleted node", both),
			"n expired terminated"},
		"a long drain too":       {chosen(0, "drifted") + removal(1, 3000), "n drifted terminated"},
		"a deadline that rounds": {deadline(119), "n expired terminated"},
		"a deadline that cuts":   {deadline(30), "n expired terminated grace-period-cut"},
		"a deadline over do-not-disrupt": {deadline(119) + event(-900, -10, "Node/n", "karpenter", "DisruptionBlocked",
			`Cannot disrupt Node: pod "shop/`+web+`" has "karpenter.sh/do-not-disrupt" annotation`),
			"n expired terminated forced-eviction"},
		"repair at info level": {karpenter(0, "annotated nodeclaim", both+`,"controller":"node.health"`) + removal(1, 90),
			"n repair! terminated"},
		"repair from Events": {silent + onNode(1900, "karpenter", "TerminationGracePeriodExpiring",
			"All pods will be deleted by "+stamp(1900)) + onNode(1990, "node-controller", "RemovingNode", ""), "n repair! terminated"},
		"instance vanished": {karpenter(0, "garbage collecting nodeclaim with no cloudprovider representation", both) + removal(1, 2),
			"n instance-lost! terminated"},
		"no capacity": {launch + karpenter(3, "failed launching nodeclaim", `"NodeClaim":{"name":"c"}`) +
			karpenter(4, "deleted nodeclaim", `"NodeClaim":{"name":"c"}`), ""},
		"timeout at info level": {launch + karpenter(960, "deleted nodeclaim", `"NodeClaim":{"name":"c"},"Node":{"name":""}`),
			"c registration-timeout! terminated"},
		"a name used twice": {chosen(0, "empty") + removal(1, 60) +
			strings.ReplaceAll(karpenter(200, "registered nodeclaim", both)+chosen(400, "drifted")+removal(401, 460), `"c"`, `"d"`),
			"n empty terminated; n drifted terminated short-lived-node"},
		"a joining node's Lease and NotReady": {karpenter(0, "found and delete leaked lease", `"Lease":{"name":"n"}`) +
			karpenter(1, "registered nodeclaim", both) + onNode(3, "kubelet", "NodeNotReady", "") +
			onNode(20, "kubelet", "NodeReady", "") + chosen(900, "empty") + removal(901, 960),
			"n empty terminated"},

		"a node that joins within a second": {strings.Replace(klog(0, `"Successfully registered node" node="n"`), ".3", ".1", 1) +
			klog(0, `"Node became not ready" node="n"`) + onNode(0, "kubelet", "NodeReady", ""), ""},

		"spot in 0.37":           {interruption("SpotInterruptionKind"), "n spot-interruption terminated"},
		"scheduled change":       {interruption("scheduled_change"), "n cloud-maintenance terminated"},
		"failed status check":    {interruption("system_status"), "n repair! terminated"},
		"stopped in the console": {interruption("instance_stopped"), "n instance-lost! terminated"},
		"spot from Events":       {interrupted("SpotInterrupted"), "n spot-interruption terminated"},
		"maintenance Events":     {interrupted("InstanceUnhealthy"), "n cloud-maintenance terminated"},
		"terminated, by Events":  {interrupted("InstanceTerminating"), "n instance-lost! terminated"},
		"the notice was lost":    {interrupted("Other") + onNode(120, "karpenter", "InstanceTerminating", ""), "n unknown! terminated"},
		"a recommendation":       {onNode(0, "karpenter", "SpotRebalanceRecommendation", ""), ""},
		"Karpenter's own echo":   {removal(0, 60) + onNode(3, "karpenter", "InstanceTerminating", ""), "n unknown! terminated"},

		"scale-down given up": {onNode(0, "cluster-autoscaler", "ScaleDown", "marked the node as toBeDeleted/unschedulable") +
			onNode(130, "cluster-autoscaler", "ScaleDownFailed", ""), "n scale-down cancelled"},
		"scale-down by its ConfigMap": {event(9, 9, "ConfigMap/status", "cluster-autoscaler", "ScaleDownEmpty",
			"Scale-down: empty node n removed") + silent + gone,
			"n scale-down terminated"},
		"power loss": {onPod(-900, "default-scheduler", "Scheduled", "Successfully assigned shop/"+web+" to n") + silent +
			onPod(100, "node-controller", "NodeNotReady", "Node is not ready") + removal(190, 191),
			"n instance-lost! terminated node-lost"},
		"a blip": {silent + onNode(130, "kubelet", "NodeReady", ""), "n unknown! recovered"},
		"a cordon alone": {onNode(0, "kubelet", "NodeNotSchedulable", "") +
			onPod(500, "kubelet", "Killing", "Stopping container web"), ""},
		"kubectl drain": {onNode(6, "kubelet", "NodeNotSchedulable", "") +
			onPod(1, "kubelet", "Killing", "Stopping container web") + silent + gone, "n manual terminated"},
		"drained at the second try": {event(-24, 6, "Node/n", "kubelet", "NodeNotSchedulable", "") +
			onNode(-14, "kubelet", "NodeSchedulable", "") +
			onPod(1, "kubelet", "Killing", "Stopping container web") + silent + gone, "n manual terminated"},
		"drained long after its cordon": {onNode(-900, "kubelet", "NodeNotSchedulable", "") +
			onPod(1, "kubelet", "Killing", "Stopping container web") + silent + gone, "n manual terminated"},
		"removed as it shut down": {onNode(200, "kubelet", "Shutdown", "") + gone, "n unknown! terminated"},
		"a notice that a cordon carries on": {onNode(-400, "aws-node-termination-handler", "ScheduledEvent", "") +
			onNode(-398, "kubelet", "NodeNotSchedulable", "") + silent + gone,
			"n cloud-maintenance terminated"},
		"a pod known by its node's deadline": {chosen(0, "drifted") + removal(1, 200) +
			onNode(1, "karpenter", "TerminationGracePeriodExpiring", "All pods will be deleted by "+stamp(120)) +
			onPod(2, "karpenter", "Disrupted", "terminationTime "+at(120).String()+
				". The pod was granted 118 seconds of grace-period of its 600 terminationGracePeriodSeconds."),
			"n drifted terminated grace-period-cut"},
		"eventrouter": {klog(0, `{"verb":"ADDED","event":`+strings.TrimSpace(silent)+`}`), "n unknown! in-progress"},
		"killed, by Events": {interrupted("SpotInterrupted") + onNode(120, "kubelet", "Shutdown", "") +
			onPod(120, "kubelet", "Killing", "Stopping container web"),
			"n spot-interruption terminated shutdown-before-drain"},
		"volumes, by Events": {onNode(0, "karpenter", "DisruptionTerminating", "Disrupting Node: Drifted") +
			event(20, 900, "Node/n", "karpenter", "AwaitingVolumeDetachment", "(csi-1)"),
			"n drifted in-progress volume-detach-stalled"},
		"a table with times": {"FirstSeen              LastSeen               Kind   Name   Reason                  Message\n" + stamp(0) +
			"   " + stamp(0) + "   Node   n      DisruptionTerminating   Disrupting Node: Empty\n",
			"n empty in-progress"},

		"a stuck NodeClaim": {stuck + karpenter(80, "deleted node", both) + karpenter(4000, "anything", node),
			"n empty terminated termination-stalled"},
		"a dump from before the Node went": {stuck + "---\n" + nodeDump(9) + gone + karpenter(4000, "anything", node),
			"n empty terminated"},
		"a stalled drain before 1.6": {claimDump(condition(0, "DisruptionReason", "Empty")) + "---\n" + nodeDump(4000) + runningPod,
			"n empty in-progress drain-stalled"},
		"a marked node of 1.0": {claimDump(condition(-60, "Drifted", "")) + "---\n" + nodeDump(9), "n unknown in-progress"},
		"volumes that blocked it": {claimDump(condition(0, "DisruptionReason", "Empty") + condition(9, "Drained", "") +
			condition(700, "VolumesDetached", "")), "n empty in-progress volume-detach-stalled"},
		"one that went in time": {stuck + removal(1, 80) + karpenter(4000, "anything", node), "n empty terminated"},

		"a workload killed": {chosen(0, "empty") + removal(1, 90) + shutdown(20) + killed(20, "db-0"),
			"n empty terminated shutdown-before-drain"},
		"no proof of a workload": {chosen(0, "empty") + removal(1, 90) + shutdown(20) + killed(20, "fluent-bit-sgkn4") +
			killed(20, "kube-proxy-n"), "n empty terminated"},
		"a static pod like a replica": {strings.ReplaceAll(shutdown(20), `"n"`, `"worker-1"`) + killed(20, "etcd-worker-1"),
			"worker-1 unknown! in-progress"},
		"a reboot at the default verbosity": {shutdown(0) + klog(70, `"Fast updating node status as it just became ready"`),
			"n unknown! recovered"},
		"a pod that came back": {klog(0, `"SyncLoop REMOVE" pods=[shop/db-0]`) + klog(9, `"SyncLoop ADD" pods=[shop/db-0]`) +
			shutdown(900) + killed(900, "db-0"), "n unknown! in-progress shutdown-before-drain"},
		"a kubelet in JSON": {chosen(0, "empty") + fmt.Sprintf(`{"ts":%d.5,"caller":"nodeshutdown/nodeshutdown_manager.go:1",`+
			`"msg":"Shutdown manager killing pod with gracePeriod","v":1,"pod":{"name":"db-0","namespace":"shop"},"gracePeriod":20}`+"\n"+
			`{"ts":%[1]d.4,"caller":"nodestatus/setters.go:1","msg":"Node became not ready","v":0,`+
			`"node":{"name":"n"},"condition":{"message":"node is shutting down"}}`, at(20).UnixMilli()),
			"n empty in-progress shutdown-before-drain"},
		"a journal in JSON, with a short host name": {strings.ReplaceAll(chosen(0, "empty"), `"n"`, `"n.ec2.internal"`) +
			fmt.Sprintf(`{"__REALTIME_TIMESTAMP":"%d","_HOSTNAME":"n","SYSLOG_IDENTIFIER":"kubelet","MESSAGE":%q}`, at(20).UnixMicro(),
				killed(20, "db-0")),
			"n.ec2.internal empty in-progress shutdown-before-drain"},

		"deleted by a person": {request(0, "alice", "delete", "/api/v1/nodes/n", "") + removal(1, 60), "n manual terminated"},
		"deleted by Karpenter": {request(0, controller+"karpenter", "delete", "/api/v1/nodes/n", "") +
			request(60, controller+"generic-garbage-collector", "delete",
				"/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/n", ""), "n unknown! terminated"},
		"deleted when dead": {silent + request(150, "alice", "delete", "/api/v1/nodes/n", `,"responseObject":{"kind":"Status"}`),
			"n instance-lost! terminated"},
		"refused, tried, read": {request(0, "alice", "delete", "/api/v1/nodes/n", `,"responseStatus":{"code":403}`) +
			request(1, "alice", "delete", "/api/v1/nodes/n?dryRun=All", "") + request(2, "alice", "get", "/api/v1/nodes/n", ""), ""},
		"drained, by the audit log": {request(0, "alice", "patch", "/api/v1/nodes/n", `,"requestObject":{"spec":{"unschedulable":true}}`) +
			request(1, "alice", "create", "/api/v1/namespaces/shop/pods/db-0/eviction", "") +
			request(9, "system:node:n", "delete", "/api/v1/namespaces/shop/pods/db-0", ""),
			"n manual in-progress"},
		"kured, by the audit log": {request(0, controller+"kured", "patch", "/api/v1/nodes/n",
			`,"userAgent":"kured/v0.0.0","requestObject":{"spec":{"unschedulable":true}}`), "n reboot in-progress"},
		"a query's fields": {"@timestamp,verb,user.username,objectRef.resource,objectRef.name,responseStatus.code\n" +
			"2025-12-31 23:50:00.000,delete,alice,nodes,n,200\n2025-12-31 23:50:00.000,delete,bob,nodes,m,403\n" + removal(1, 60),
			"n manual terminated"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAudit().of(t, c.files)
			assert.Equal(t, c.want, strings.Join(a.verdicts(), "; "))
			assert.Empty(t, a.skipped)
		})
	}
}

func TestTheAuditLogSaysWho(t *testing.T) {
	assert.Equal(t, "admin", newAudit().of(t, sample(t, "files-audit-log/audit.jsonl.gz")).obituaries[0].Disruptor)
}

func TestAWatchStreamWithoutTimes(t *testing.T) {
	recorded := sample(t, "watch-drift/watch.jsonl.gz")
	events := regexp.MustCompile(`"observedAt":"[^"]*",`).ReplaceAllString(recorded, "")
	objects := regexp.MustCompile(`(?m)^{"type":"\w+","object":|}$`).ReplaceAllString(events, "")
	want := newAudit().of(t, recorded).verdicts()
	assert.Equal(t, want, newAudit().of(t, events).verdicts())
	assert.Equal(t, want, newAudit().of(t, objects).verdicts())
}

func TestKlogsYearAndZone(t *testing.T) {
	const india = 330 * 60
	others := chosen(600, "empty") + removal(601, 700)
	for name, c := range map[string]struct {
		files []string
		year  int
		zone  *time.Location
		want  time.Time
		note  string
	}{
		"across the new year": {files: []string{shutdown(620), chosen(0, "empty")}, want: at(620),
			note: "2026 from the other evidence, and UTC as the usual zone"},
		"local time": {files: []string{shutdown(620 + india), others}, want: at(620), note: "+05:30 as the only zone that fits"},
		"from the journal": {files: []string{"2026-01-01T05:30:20+0530 n kubelet[1]: " +
			klog(620+india, `"Shutdown manager processing shutdown event"`)}, want: at(620)},
		"from flags": {files: []string{shutdown(620 + india)}, year: 2026, zone: time.FixedZone("IST", india), want: at(620),
			note: "2026 from --log-year, and IST from --log-zone"},
		"from nothing": {files: []string{shutdown(0)}, want: at(0).AddDate(1, 0, 0), note: "2026 as the latest that is past"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAudit()
			a.Year, a.Zone = c.year, c.zone
			a.of(t, c.files...)
			assert.Contains(t, strings.Join(a.notes, "\n"), c.note)
			assert.Equal(t, c.want, a.obituaries[0].Outages[0].Shutdown.Truncate(time.Second))
		})
	}
}

func TestNamesMaskedByHand(t *testing.T) {
	first := karpenter(0, "disrupting nodeclaim(s) via delete, terminating 1 nodes (3 pods) ip-xxx/m5.large/spot",
		`"reason":"underutilized"`) +
		karpenter(1, "tainted node", `"controllerKind":"Node","Node":{"name":"ip-10-0-0-1"},"name":"ip-xxx"`) +
		karpenter(90, "deleted nodeclaim", `"NodeClaim":{"name":"a-xxx"},"Node":{"name":"ip-xxx"},"provider-id":"aws:///z/i-***"`)
	second := karpenter(3000, "terminating due to registration ttl", `"NodeClaim":{"name":"b"}`) +
		karpenter(3090, "deleted nodeclaim", `"NodeClaim":{"name":"b"},"Node":{"name":""},"provider-id":"aws:///z/i-***"`) +
		klog(3001, `"Shutdown manager processing shutdown event"`) +
		klog(3001, `"Error updating node status, will retry" err="error getting node \"i-***\": nodes \"i-***\" not found"`) +
		klog(3001, `"Killing container with a grace period" pod="shop/web-***" gracePeriod=20`) +
		"The pod:\n\nkind: Pod\nmetadata:\n  name: web-***\n  namespace: shop\n  uid: ***\n...\n" +
		"spec:\n  nodeName: i-***\n  terminationGracePeriodSeconds: 90\nWhy?\n"
	a := newAudit().of(t, first+second)
	assert.Equal(t, []string{"ip-10-0-0-1 underutilized terminated",
		"i-*** registration-timeout! terminated grace-period-cut shutdown-before-drain"}, a.verdicts())
	notes := strings.Join(a.notes, "\n")
	for _, want := range []string{"joined the masked name ip-xxx to ip-10-0-0-1", "joined the NodeClaim b to the node i-***",
		"the name i-*** is masked"} {
		assert.Contains(t, notes, want)
	}
	require.NotEmpty(t, a.obituaries[0].NotKnown)
}

func TestAKubeletThatNamesNoNode(t *testing.T) {
	a := newAudit().of(t, chosen(0, "empty"), killed(20, "db-0"))
	assert.Equal(t, []string{"n empty in-progress"}, a.verdicts())
	assert.Contains(t, strings.Join(a.notes, "\n"), "no line of this kubelet names its node")
}
