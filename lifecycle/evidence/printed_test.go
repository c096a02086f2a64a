package evidence_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/evidence"
	"github.com/nodeobit/nodeobit/rules"
)

// printedAt is a time as `kubectl describe` prints it, in the zone of whoever ran it.
func printedAt(second int) string {
	return at(second).In(time.FixedZone("", -7*3600)).Format(time.RFC1123Z)
}

type nodeState struct {
	taints, ready       string
	transition, renewed int
}

var (
	silentNode   = nodeState{"node.kubernetes.io/unreachable:NoExecute", "Unknown", 0, -50}
	drainingNode = nodeState{"dedicated=a:NoSchedule\n                    karpenter.sh/disrupted:NoSchedule", "True", -9000, 1800}
	healthyNode  = nodeState{"<none>", "True", -9000, 1800}
)

const (
	rowsHeader = "  Type     Reason   Age   From   Message\n  ----     ------   ----  ----   -------\n"

	nodeWentSilent  = "  Normal   NodeNotReady  12m   node-controller  Node n status is now: NodeNotReady\n"
	karpenterDrains = "  Normal   DisruptionTerminating  30m                karpenter  Disrupting Node: Drifted\n" +
		"  Warning  FailedDraining         2m (x15 over 30m)  karpenter  Failed to drain node, 1 pods are waiting to be evicted\n"
	podEvicted = "  Normal  Evicted  6m  karpenter  Evicted pod: Underutilized\n" +
		"  Normal  Killing  6m  kubelet    spec.containers{web}: Stopping container web\n"
	takenAndGone = "10m   Normal   DisruptionTerminating   node/n   Disrupting Node: Empty\n" +
		"9m    Normal   RemovingNode            node/n   Node n event: Removing Node n from Controller\n"
)

func describedNode(s nodeState, events string) string {
	return fmt.Sprintf(`Name:               n
Roles:              <none>
Labels:             karpenter.sh/nodepool=apps
                    kubernetes.io/os=linux
Annotations:        csi.volume.kubernetes.io/nodeid:
                      {"ebs.csi.aws.com":"i-1"}
                    node.alpha.kubernetes.io/ttl: 0
CreationTimestamp:  %s
Taints:             %s
Unschedulable:      false
Lease:
  HolderIdentity:  n
  AcquireTime:     <unset>
  RenewTime:       %s
Conditions:
  Type                 Status  LastHeartbeatTime                 LastTransitionTime                Reason   Message
  ----                 ------  -----------------                 ------------------                ------   -------
  NetworkUnavailable   False   Mon, 01 Jan 0001 00:00:00 +0000   %[1]s   RouteCreated   A route was created
  Ready                %[4]s    %[5]s   %[6]s   Some   Something.
System Info:
  Kubelet Version:            v1.33.1
ProviderID:                   aws:///zone-a/i-1
Non-terminated Pods:          (2 in total)
  Namespace     Name                  CPU Requests  CPU Limits  Memory Requests  Memory Limits  Age
  ---------     ----                  ------------  ----------  ---------------  -------------  ---
  kube-system   kube-proxy-x2x4z      100m (5%%)     0 (0%%)      0 (0%%)           0 (0%%)         2h
  shop          %[7]s   100m (5%%)     0 (0%%)      0 (0%%)           0 (0%%)         2h
Allocated resources:
  (Total limits may be over 100 percent, i.e., overcommitted.)
Events:
`, printedAt(-9000), s.taints, printedAt(s.renewed), s.ready, printedAt(s.renewed-100), printedAt(s.transition), web) + rowsHeader + events
}

var (
	terminatingPod = [2]string{"Terminating (lasts 5m30s)\nTermination Grace Period:  30s",
		"Running\n      Started:      " + printedAt(-500)}
	killedPod = [2]string{"Failed\nReason:  Terminated\nMessage:  Pod was terminated in response to imminent node shutdown.",
		"Terminated\n      Exit Code:    143\n      Finished:     " + printedAt(20)}
)

func describedPod(state [2]string, events string) string {
	return fmt.Sprintf(`Name:             %s
Namespace:        shop
Priority:         0
Node:             n/10.0.0.1
Start Time:       %s
Labels:           pod-template-hash=7d5bc796c
Annotations:      karpenter.sh/do-not-disrupt: true
Status:           %s
Controlled By:    ReplicaSet/web-7d5bc796c
Containers:
  web:
    State:          %s
    Environment:
      PASSWORD:  hunter
Tolerations:      karpenter.sh/disrupted:NoSchedule op=Exists
                  node.kubernetes.io/not-ready:NoExecute op=Exists for 300s
Events:
`, web, printedAt(-600), state[0], state[1]) + rowsHeader + events
}

// agedTables all tell of a node that is taken as empty, and gone a minute later.
var agedTables = map[string]string{
	"no header": takenAndGone,
	"get events -A": "NAMESPACE   LAST SEEN   TYPE     REASON   OBJECT   MESSAGE\n" +
		regexp.MustCompile(`(?m)^(.)`).ReplaceAllString(takenAndGone, "default     $1"),
	"events": "LAST SEEN           TYPE     REASON   OBJECT   MESSAGE\n" +
		strings.NewReplacer("node/", "Node/", "10m  ", "10m (x2 over 10m)").Replace(takenAndGone),
	"-o wide": "LAST SEEN   TYPE   REASON   OBJECT   SUBOBJECT   SOURCE   MESSAGE   FIRST SEEN   COUNT   NAME\n" +
		"10m   Normal   DisruptionTerminating   node/n        karpenter   Disrupting Node: Empty     10m   1   n.18a4f\n" +
		"9m    Normal   RemovingNode   node/n        node-controller   Node n event:  Removing Node n   9m   1   n.18a5f\n",
	"single spaces": "LAST SEEN TYPE REASON OBJECT MESSAGE\n" + regexp.MustCompile(` +`).ReplaceAllString(takenAndGone, " "),
	"tabs and CRLF": strings.ReplaceAll(regexp.MustCompile(`  +`).ReplaceAllString(takenAndGone, "\t"), "\n", "\r\n"),
	"in a box":      regexp.MustCompile(`(?m)^(.+)$`).ReplaceAllString(takenAndGone, "│ $1  │"),
	"quoted":        "```\n" + regexp.MustCompile(`(?m)^(.)`).ReplaceAllString(takenAndGone, "> $1") + "```\n",
	"Markdown": "| Last Seen | Type | Reason | Object | Message |\n|---|---|---|---|---|\n" +
		regexp.MustCompile(`(?m)^(.+)$`).ReplaceAllString(regexp.MustCompile(`  +`).ReplaceAllString(takenAndGone, " | "), "| $1 |"),
	"CSV": "last seen;type;reason;object;message\n" + regexp.MustCompile(`  +`).ReplaceAllString(takenAndGone, ";"),
}

func TestAgesGiveOrderAndDurationsButNoDate(t *testing.T) {
	for name, table := range agedTables {
		t.Run(name, func(t *testing.T) {
			a := newAudit().of(t, table)
			require.Equal(t, []string{"n empty terminated"}, a.verdicts())
			assert.Empty(t, a.skipped)
			o := a.obituaries[0]
			assert.True(t, o.RelativeTimes)
			assert.WithinDuration(t, lifecycle.Undated.Add(-10*time.Minute), o.Start, time.Second)
			assert.WithinDuration(t, o.Start.Add(time.Minute), o.End, time.Second)
			assert.Contains(t, strings.Join(a.notes, "\n"), "times are relative")
		})
	}
}

func TestWhatKubectlPrintsForPeople(t *testing.T) {
	const cameBack = "  Normal  NodeNotReady  40m  node-controller  down\n  Normal  NodeReady  40m  kubelet  up\n"
	silentWithUID := strings.Replace(onNode(0, "node-controller", "NodeNotReady", ""), `"name":"n"`, `"name":"n","uid":"1"`, 1)
	for name, c := range map[string]struct {
		files    []string
		want     string
		relative bool
		// asOf is the second at which the evidence ends, if that is checked.
		asOf    int
		skipped string
	}{
		"a healthy node": {files: []string{describedNode(healthyNode, "")}},
		"a silent node": {files: []string{describedNode(silentNode, nodeWentSilent)},
			want: "n unknown! in-progress node-lost", asOf: 720},
		"the same, and its UID": {files: []string{describedNode(silentNode, ""), silentWithUID},
			want: "n unknown! in-progress node-lost"},
		"a drain that is stuck": {files: []string{describedNode(drainingNode, karpenterDrains)},
			want: "n drifted in-progress drain-stalled", asOf: 1800},
		"rows of one age": {files: []string{describedNode(healthyNode, cameBack)}, want: "n unknown! recovered node-lost"},
		"a reboot of a ready one": {files: []string{describedNode(healthyNode, "  Warning  Rebooted  9m  kubelet  Node n\n")},
			want: "n unknown! recovered"},
		"only a name and Events": {files: []string{"Name:  n\n...\nEvents:\n" + rowsHeader + karpenterDrains}, relative: true,
			want: "n drifted in-progress drain-stalled", skipped: "no format"},
		"Events alone": {files: []string{karpenterDrains}, want: "unnamed drifted in-progress drain-stalled", relative: true},
		"those beside a named one": {files: []string{karpenterDrains, removal(0, 9)},
			want: "n unknown! terminated", skipped: "which object"},
		"an evicted pod": {files: []string{describedPod(terminatingPod, podEvicted)},
			want: "n underutilized in-progress", relative: true},
		"a pod that was shut down": {files: []string{describedPod(killedPod, "")},
			want: "n unknown! in-progress shutdown-before-drain", asOf: 20},
		"ages beside their log":   {files: []string{takenAndGone, removal(0, 60)}, want: "n empty terminated", asOf: 600},
		"ages that nothing dates": {files: []string{takenAndGone, karpenter(0, "registered nodeclaim", both)}, skipped: "only an age"},
		"ages of another node": {files: []string{strings.ReplaceAll(takenAndGone, "node/n", "node/m") + removal(0, 60)}, relative: true,
			want: "m empty terminated; n unknown! terminated"},
		"a row of Longhorn's": {files: []string{strings.ReplaceAll(takenAndGone, "node/", "node.longhorn.io/")}},
		"Longhorn's node": {files: []string{"Name:  n\nAPI Version:  longhorn.io/v1beta2\nKind:  Node\nEvents:\n" + nodeWentSilent},
			skipped: "no Node, NodeClaim or pod"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAudit().of(t, c.files...)
			require.Equal(t, c.want, strings.Join(a.verdicts(), "; "))
			if c.skipped == "" {
				assert.Empty(t, a.skipped)
			} else {
				assert.Contains(t, fmt.Sprint(a.skipped), c.skipped)
			}
			if c.want != "" {
				assert.Equal(t, c.relative, a.obituaries[0].RelativeTimes)
			}
			if c.asOf != 0 {
				assert.WithinDuration(t, at(c.asOf), a.obituaries[0].AsOf, time.Second)
			}
			if len(c.files) > 1 {
				assert.Equal(t, a.stories(), newAudit().of(t, c.files[1], c.files[0]).stories(), "in the other order")
			}
			assert.NotContains(t, fmt.Sprintf("%+v", a.obituaries), "hunter")
		})
	}
}

func TestADescriptionGivesWhatADumpWould(t *testing.T) {
	node := newAudit().of(t, describedNode(drainingNode, karpenterDrains)).obituaries[0]
	assert.Equal(t, lifecycle.Traits{Pool: "apps", KubeletVersion: "v1.33.1"}, node.Traits)
	assert.Equal(t, "aws:///zone-a/i-1", node.ProviderID)
	assert.Equal(t, at(-9000), node.Born())

	pods := newAudit().of(t, describedPod(terminatingPod, podEvicted)).obituaries[0].Pods
	require.Len(t, pods, 1)
	assert.Equal(t, "Deployment web", pods[0].OwnerKind+" "+pods[0].Owner)
	assert.True(t, pods[0].Tolerates && pods[0].DoNotDisrupt)
	assert.WithinDuration(t, lifecycle.Undated.Add(-6*time.Minute), pods[0].Deleted.At, time.Second)
}

func TestWhatWasCutFromADescriptionIsNotTakenAsAbsent(t *testing.T) {
	without := func(pattern, text, with string) string {
		return regexp.MustCompile(pattern).ReplaceAllString(text, with)
	}
	a := newAudit().of(t, without(`Taints:.*\n.*\n`, describedNode(drainingNode, karpenterDrains), ""))
	assert.Equal(t, []string{"n drifted in-progress drain-stalled"}, a.verdicts())
	assert.Contains(t, fmt.Sprint(a.skipped), "only its Events are read")

	for with, isBare := range map[string]bool{"IP:  10.0.0.2\n": true, "IP:  10.0.0.2\n...\n": false, "": false} {
		o := newAudit().of(t, without(`Controlled By:.*\n`, describedPod(terminatingPod, podEvicted), with)).obituaries[0]
		assert.Equal(t, isBare, slices.ContainsFunc(o.Findings, func(f rules.Finding) bool { return f.Rule == rules.WorkLost }), with)
	}
}

func TestACallerThatNeedsWholeObjectsIsToldSo(t *testing.T) {
	for _, content := range []string{describedNode(drainingNode, karpenterDrains), takenAndGone} {
		a := newAudit()
		a.Translator.InspectJSON = func(metav1.TypeMeta, []byte) bool { return false }
		_, err := a.Read("file", strings.NewReader(content))
		require.ErrorIs(t, err, evidence.ErrNothingUsable)
		assert.ErrorContains(t, err, "kubectl get nodes,nodeclaims -o json")
	}
}

func TestADescriptionHasALimit(t *testing.T) {
	_, err := newAudit().Read("file", strings.NewReader("Name:  n\nRoles:  <none>\n"+strings.Repeat("  a=b\n", 110_000)))
	assert.ErrorContains(t, err, "100,000 lines")
}
