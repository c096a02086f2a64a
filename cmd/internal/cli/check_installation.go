package cli

import (
	"cmp"
	"context"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/nodeobit/nodeobit/cmd/internal/check"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// examine finds out whether the installed nodeobit would act now. What cannot be read stays not known.
func (c *checkCommand) examine(ctx context.Context, client kubernetes.Interface, installed *check.Installation) {
	if !installed.HasActions() {
		_, err := client.AdmissionregistrationV1().MutatingWebhookConfigurations().List(ctx, metav1.ListOptions{Limit: 1})
		installed.IsHidden = apierrors.IsForbidden(err)
		return
	}
	leases, now, leaseErr := c.cluster.leaderLeases(ctx)
	lease := latestOf(slices.DeleteFunc(leases, func(l coordinationv1.Lease) bool {
		return installed.Namespace != "" && l.Namespace != installed.Namespace
	}))
	kept, namespace := upkeepOf(lease.Spec, now), cmp.Or(installed.Namespace, lease.Namespace)
	// A run outside the cluster needs no Lease, and then its namespace is not known either.
	switches, switchErr := client.CoreV1().ConfigMaps(namespace).List(ctx, named(kube.PauseSwitch))
	switch {
	case switchErr == nil && len(switches.Items) > 0:
		installed.Halt = "nodeobit's actions are paused"
		installed.Remedy = "`kubectl -n " + switches.Items[0].Namespace + " delete configmap " + kube.PauseSwitch + "`"
	case !kept.downSince.IsZero():
		installed.Halt = "nodeobit has had no leader since " + kept.downSince.Format(time.DateTime) + " UTC"
		installed.Remedy = "`nodeobit doctor`"
	case leaseErr == nil && installed.Namespace != "" && kept.until.IsZero():
		installed.Halt, installed.Remedy = "nodeobit has no leader", "`nodeobit doctor`"
	default:
		installed.IsWorking = switchErr == nil && !kept.until.IsZero()
	}
}
