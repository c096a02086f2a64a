package action

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/enforcer/internal/write"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

type collectLeases struct{ Env }

// CollectLeases returns the action that [rules.CollectLeases] calls for.
func CollectLeases(env Env) Action { return collectLeases{env} }

func (collectLeases) Workers() int        { return 2 }
func (c collectLeases) Pending() []string { return c.Index.WithOwnerlessLease() }

func (c collectLeases) Reconcile(ctx context.Context, name string) {
	lease, ownerless := c.Index.Ownerless(name)
	node, exists := c.Index.Node(name)
	if !ownerless || exists {
		return
	}
	orphan := rules.OrphanLease{
		Unchanged: lease.Unchanged, Renewed: lease.Renewed, Duration: lease.Duration, HadNode: node.UID != "" || len(c.verdicts(name)) > 0,
	}
	if time.Now().After(orphan.Abandoned(c.Settings)) {
		c.Path.Do(ctx, write.Write{Action: rules.CollectLeases, About: lifecycle.Subject{Node: name},
			Confirm: func(ctx context.Context) (write.Request, error) { return c.confirm(ctx, name, lease.Version) }})
	}
}

// confirm takes the same resourceVersion as proof that no kubelet renewed the Lease meanwhile.
func (c collectLeases) confirm(ctx context.Context, name, version string) (write.Request, error) {
	leases := c.Client.CoordinationV1().Leases(corev1.NamespaceNodeLease)
	lease, err := leases.Get(ctx, name, metav1.GetOptions{})
	if err != nil || lease.ResourceVersion != version {
		return nil, ignoreNotFound(err)
	}
	if node, err := c.node(ctx, name); node != nil || err != nil {
		return nil, err
	}
	return func(ctx context.Context) error {
		return leases.Delete(ctx, name, deleteIfUnchanged(lease.UID, version))
	}, nil
}
