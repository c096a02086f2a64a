package doctor

import (
	"context"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/internal/delay"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// renewalWait is long enough for two renewals of the Lease.
const renewalWait = 5 * time.Second

func (e *exam) checkLeader(ctx context.Context) Result {
	if !e.settings.LeaderElection {
		return failed("nodeobit runs without --leader-elect, so every replica acts and old records are never removed.").
			fix("Add --leader-elect to the container's arguments, as the chart does.")
	}
	leases := e.client.CoordinationV1().Leases(e.namespace())
	lease, err := leases.Get(ctx, kube.LeaderLease, metav1.GetOptions{})
	isHeld := err == nil && holderOf(lease) != ""
	// This machine's clock may be wrong, so an old stamp counts only if no renewal follows.
	if isHeld && !looksFresh(lease) && delay.For(ctx, renewalWait) {
		before := lease.ResourceVersion
		lease, err = leases.Get(ctx, kube.LeaderLease, metav1.GetOptions{})
		isHeld = err == nil && lease.ResourceVersion != before && holderOf(lease) != ""
	}
	switch {
	case err != nil && !apierrors.IsNotFound(err):
		return cannot("read the leader's Lease", err)
	case !isHeld:
		return failed("No replica is the leader, so there are no records, traces, silences or actions.").
			fix("If its pods have just started, try again in 20 seconds. If not, fix the pods and the permissions, and read the log with %s.",
				e.logsCommand())
	}
	return passed("The leader is %s.", holderOf(lease))
}

// holderOf leaves out the random part that follows the pod's name.
func holderOf(lease *coordinationv1.Lease) string {
	if lease.Spec.HolderIdentity == nil {
		return ""
	}
	pod, _, _ := strings.Cut(*lease.Spec.HolderIdentity, "_")
	return pod
}

func looksFresh(lease *coordinationv1.Lease) bool {
	renewed, seconds := lease.Spec.RenewTime, lease.Spec.LeaseDurationSeconds
	return renewed != nil && seconds != nil && time.Since(renewed.Time).Abs() < time.Duration(*seconds)*time.Second
}
