package format

import (
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

const printedTime = `\S.*?\d:\d\d:\d\d(?:Z| ?[-+]\d\d:?\d\d| [A-Z]{3,4})?`

var (
	conditionRow = regexp.MustCompile(`^(\S+)\s+(True|False|Unknown)\s+(` + printedTime + `)\s+(` + printedTime + `)(?:\s+(\S+)\s*(.*))?$`)
	podRow       = regexp.MustCompile(`^([a-z0-9]\S*)\s+(\S+)\s+\S+ \(\d+%\)(?:.*\s(` + agePattern + `)$)?`)
)

// describeNode reads `kubectl describe node`, which has neither a UID nor a deletion.
func (f *printed) describeNode(d *description) error {
	node := &corev1.Node{ObjectMeta: d.metadata()}
	node.CreationTimestamp = f.timeOf(d.top("CreationTimestamp"))
	node.Spec = corev1.NodeSpec{Unschedulable: strings.EqualFold(d.top("Unschedulable"), "true"), ProviderID: d.top("ProviderID")}
	node.Status.NodeInfo.KubeletVersion = d.inner("Kubelet Version")
	for _, text := range d.list("Taints") {
		pair, effect, _ := strings.Cut(text, ":")
		key, value, _ := strings.Cut(pair, "=")
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
	}
	for _, l := range d.under("Conditions") {
		if m := conditionRow.FindStringSubmatch(l.text); m != nil {
			node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{
				Type: corev1.NodeConditionType(m[1]), Status: corev1.ConditionStatus(m[2]),
				LastHeartbeatTime: f.timeOf(m[3]), LastTransitionTime: f.timeOf(m[4]), Reason: m[5], Message: m[6],
			})
		}
	}
	ready, renewed := kube.ConditionOf(node, corev1.NodeReady), f.timeOf(d.inner("RenewTime")).Time
	seen := lifecycle.Latest(latestOf(stampsOf(node)), renewed)
	switch {
	// Taints that were cut away would read as withdrawn.
	case ready.Type == "", ready.Status == corev1.ConditionTrue && (!d.has("Taints") || !d.has("Unschedulable")):
		return errPartDescription
	case seen.IsZero() || f.RefusedTime():
		return skip.ErrNoTime
	case ready.Status == corev1.ConditionUnknown: // its kubelet's stamps are as old as its silence
	case renewed.IsZero():
		f.paste.Heard = seen
	default:
		f.paste.Printed = seen
	}
	f.paste.Describe(kube.Change{Seen: seen, Type: watch.Added, Object: node}, d.line)
	f.emitPodsOf(d, seen)
	return nil
}

func (f *printed) emitPodsOf(d *description, seen time.Time) {
	for _, l := range d.under("Non-terminated Pods") {
		if m := podRow.FindStringSubmatch(l.text); m != nil {
			pod := &lifecycle.Pod{Name: m[2], Node: f.about.Name, Profile: lifecycle.Profile{Namespace: m[1]}, AliveUntil: seen}
			if age, known := parseAge(m[3]); known {
				pod.Created = seen.Add(-min(age, lifecycle.OldestAge))
			}
			f.Emit(lifecycle.Observation{Seen: seen, Source: f.Source(d.line), Pod: pod})
		}
	}
}
