package check

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

const poolLabel = "karpenter.sh/nodepool"

// node is a Node with its NodeClaim and its active pods.
type node struct {
	object *corev1.Node
	// claim is empty, never nil, if the node has none or it was not given.
	claim      *kube.NodeClaim
	name, pool string
	karpenter  bool
	spot       bool
	pods       []*pod
}

func nodeOf(object *corev1.Node, claim *kube.NodeClaim) *node {
	claim = cmp.Or(claim, &kube.NodeClaim{})
	// A Node gets its NodeClaim's labels only when it registers.
	own, claimed := traitsOf(object), traitsOf(claim)
	return &node{
		object: object, claim: claim, name: object.Name, pool: cmp.Or(own.Pool, claimed.Pool),
		spot:      cmp.Or(own.CapacityType, claimed.CapacityType) == "spot",
		karpenter: claim.Name != "" || object.Labels[poolLabel] != "" || slices.Contains(object.Finalizers, disruptor.KarpenterFinalizer),
	}
}

func traitsOf(object kube.Object) lifecycle.Traits {
	o, _ := kube.Translator{}.Translate(kube.Change{Object: object}) // an object with no name has none
	return o.Traits
}

// describeClaim is a command to paste, so it leaves out a name that no API server would have accepted.
func (n *node) describeClaim() string {
	if len(validation.IsDNS1123Subdomain(n.claim.Name)) > 0 {
		return "`kubectl describe nodeclaims`"
	}
	return "`kubectl describe nodeclaim " + n.claim.Name + "`"
}

// deadline is how long Karpenter lets the node drain, if there is a limit.
func (n *node) deadline() (time.Duration, bool) {
	d, err := time.ParseDuration(n.claim.Spec.TerminationGracePeriod)
	return d, err == nil
}

func (n *node) hasDeadline() bool {
	_, has := n.deadline()
	return has
}

func (n *node) expires() bool {
	_, err := time.ParseDuration(n.claim.Spec.ExpireAfter)
	return err == nil
}

func (n *node) spotNotice() time.Duration { return disruptor.SpotNotice(n.object.Spec.ProviderID) }

// condition returns the NodeClaim's condition if it is True, or else nil.
func (n *node) condition(kind string) *metav1.Condition {
	if c := meta.FindStatusCondition(n.claim.Status.Conditions, kind); c != nil && c.Status == metav1.ConditionTrue {
		return c
	}
	return nil
}
