package doctor

import (
	"cmp"
	"context"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/internal/delay"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

const (
	// renewalWait is long enough for two renewals of the Lease.
	renewalWait = 5 * time.Second
	// takeoverWait lets the Lease of a leader that is gone run out, and another replica take it.
	takeoverWait = 25 * time.Second
	leasePoll    = 250 * time.Millisecond
)

func (e *exam) checkLeader(context.Context) Result {
	if !e.settings.LeaderElection {
		return failed("nodeobit runs without --leader-elect, so every replica acts and old records are never removed.").
			fix("Add --leader-elect to the container's arguments, as the chart does.")
	}
	switch leader, err := e.livingLeader(); {
	case err != nil:
		return cannot("read the leader's Lease", err)
	case leader == "":
		return failed("No replica is the leader, so there are no records, traces, silences or actions.").
			fix("First get nodeobit's pods ready. If they are ready, check the permissions, and read the log with %s.",
				e.logsCommand())
	default:
		return passed("The leader is %s.", leader)
	}
}

// awaitRenewal names the leader once it has renewed the Lease. A fresh stamp proves nothing: its writer may have gone since.
// The name is empty if no replica renews it.
func (e *exam) awaitRenewal(ctx context.Context) (leader string, err error) {
	var first *coordinationv1.Lease
	for began := time.Now(); ; {
		lease, err := e.client.CoordinationV1().Leases(e.namespace()).Get(ctx, kube.LeaderLease, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			lease = &coordinationv1.Lease{}
		} else if err != nil {
			return "", err
		}
		if first = cmp.Or(first, lease); lease.ResourceVersion != first.ResourceVersion && holderOf(lease) != "" {
			return holderOf(lease), nil
		}
		limit := renewalWait
		if holderOf(first) != "" && e.deployment.Status.ReadyReplicas > 0 {
			limit = takeoverWait
		}
		if time.Since(began) > limit || !delay.For(ctx, leasePoll) {
			return "", ctx.Err()
		}
	}
}

// holderOf leaves out the random part that follows the pod's name.
func holderOf(lease *coordinationv1.Lease) string {
	if lease.Spec.HolderIdentity == nil {
		return ""
	}
	pod, _, _ := strings.Cut(*lease.Spec.HolderIdentity, "_")
	return pod
}
