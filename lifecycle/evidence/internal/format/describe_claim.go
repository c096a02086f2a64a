package format

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// describeClaim reads `kubectl describe nodeclaim`, which has every field, under a name for people.
func (f *printed) describeClaim(d *description) error {
	claim := &kube.NodeClaim{
		ObjectMeta: d.metadata(),
		Spec:       kube.NodeClaimSpec{ExpireAfter: d.inner("Expire After"), TerminationGracePeriod: d.inner("Termination Grace Period")},
		Status:     kube.NodeClaimStatus{NodeName: d.inner("Node Name"), ProviderID: d.inner("Provider ID")},
	}
	claim.UID, claim.CreationTimestamp = types.UID(d.ownUID()), f.timeOf(d.inner("Creation Timestamp"))
	if deleted := f.timeOf(d.inner("Deletion Timestamp")); !deleted.IsZero() {
		claim.DeletionTimestamp = &deleted
	}
	// Nothing parts the items of a list, but their keys are in order, and Type is the last.
	var c metav1.Condition
	for _, l := range d.under("Conditions") {
		switch strings.ToLower(l.key) {
		case "last transition time":
			c = metav1.Condition{LastTransitionTime: f.timeOf(l.value)}
		case "message":
			c.Message = l.value
		case "reason":
			c.Reason = l.value
		case "status":
			c.Status = metav1.ConditionStatus(l.value)
		case "type":
			c.Type = l.value
			claim.Status.Conditions, c = append(claim.Status.Conditions, c), metav1.Condition{}
		}
	}
	seen := latestOf(stampsOf(claim))
	if seen.IsZero() || f.RefusedTime() {
		return skip.ErrNoTime
	}
	f.paste.Describe(kube.Change{Seen: seen, Type: watch.Added, Object: claim}, d.line)
	return nil
}

// ownUID passes over those of the owners.
func (d *description) ownUID() string {
	metadata := d.under("Metadata")
	for _, l := range metadata {
		if l.key == "UID" && l.indent == metadata[0].indent {
			return l.value
		}
	}
	return ""
}
