package enforcer

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/nodeobit/nodeobit/enforcer/internal/watch"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// yieldToInstallation has a `run` without an election leave the records alone if nodeobit is installed, now or
// later. The sign is the leader's Lease. It need not be held: nobody holds it while an installation restarts.
func (e *Enforcer) yieldToInstallation(ctx context.Context) error {
	if e.options.LeaderElection {
		return nil
	}
	client, err := actionClient(e.options.Config)
	if err != nil {
		return err
	}
	leases := client.CoordinationV1().Leases(metav1.NamespaceAll)
	selector := fields.AndSelectors(
		fields.OneTermEqualSelector(metav1.ObjectNameField, kube.LeaderLease),
		fields.OneTermNotEqualSelector("metadata.namespace", corev1.NamespaceNodeLease),
	).String()
	found := func(lease metav1.Object) {
		e.archive.StandAside(fmt.Sprintf("the Lease %s/%s shows that an installation keeps them", lease.GetNamespace(), kube.LeaderLease))
	}
	cannotTell := func(err error) {
		if err != nil {
			e.archive.StandAside("cannot tell whether an installation keeps them: " + err.Error())
		}
	}

	// The first look comes before anything can be written.
	ctx, cancel := context.WithTimeout(ctx, renewDeadline)
	defer cancel()
	present, err := leases.List(ctx, metav1.ListOptions{FieldSelector: selector})
	if err != nil {
		cannotTell(err)
		return nil
	}
	if len(present.Items) > 0 {
		found(&present.Items[0])
		return nil
	}
	later := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.FieldSelector = selector
			return leases.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
			options.FieldSelector = selector
			return leases.Watch(ctx, options)
		},
	}
	return e.Go(func(ctx context.Context) {
		watch.Follow(ctx, "leases", later, e.options.Log, watch.Receiver{
			Changed: func(c kube.Change) { found(c.Object) },
			Listed:  func(l watch.List) { cannotTell(l.Absent) },
		})
	})
}
