package cli

import (
	"context"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/cmd/internal/check"
	"github.com/nodeobit/nodeobit/internal/apiclient"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// examine finds out whether the installed nodeobit would act now. What cannot be read stays not known.
func (c *cluster) examine(ctx context.Context, client apiclient.Interface, installed *check.Installation) {
	namespace := installed.Namespace
	if namespace == "" {
		return
	}
	leases, now, leaseErr := c.leaderLeases(ctx)
	kept := upkeepOf(latestOf(slices.DeleteFunc(leases, func(l coordinationv1.Lease) bool { return l.Namespace != namespace })).Spec, now)
	_, switchErr := client.CoreV1().ConfigMaps(namespace).Get(ctx, kube.PauseSwitch, metav1.GetOptions{})
	switch {
	case !kept.downSince.IsZero():
		installed.Halt = "nodeobit has had no leader since " + kept.downSince.Format(time.DateTime) + " UTC"
		installed.Remedy = "`nodeobit doctor`"
	case leaseErr == nil && kept.until.IsZero():
		installed.Halt, installed.Remedy = "nodeobit has no leader", "`nodeobit doctor`"
	case switchErr == nil:
		installed.Halt = "nodeobit's actions are paused"
		installed.Remedy = "`kubectl -n " + namespace + " delete configmap " + kube.PauseSwitch + "`" // the API server took it as a name
	default:
		installed.IsWorking = leaseErr == nil && apierrors.IsNotFound(switchErr)
	}
}
