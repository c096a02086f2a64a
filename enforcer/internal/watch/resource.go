package watch

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// resource is one kind to follow.
type resource struct {
	cache.ListerWatcherWithContext
	name, kind string
	// absentIf picks the errors of a resource that may be installed or permitted later, or never.
	absentIf func(error) bool
	// without says what follows from having no permission.
	without string
	lossy   bool
	// heartbeats is true for the node Leases, which show the kubelets' clocks and whether the server keeps up.
	heartbeats bool
}

func resourcesOf(config *rest.Config) ([]resource, error) {
	// Each watch gets a connection of its own. Over HTTP/2 they would share one with our requests, and take
	// its lock to acknowledge every pod.
	config = rest.CopyConfig(config)
	config.NextProtos = []string{"http/1.1"}
	claims, err := newKarpenterKind[kube.NodeClaim](config, "nodeclaims", "NodeClaim")
	pools, poolsErr := newKarpenterKind[kube.NodePool](config, "nodepools", "NodePool")
	if err := errors.Join(err, poolsErr); err != nil {
		return nil, fmt.Errorf("making the API client: %w", err)
	}
	config.ContentType = runtime.ContentTypeProtobuf // far cheaper for the server than JSON
	clients, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("making the API client: %w", err)
	}
	builtIn := func(client cache.Getter, name, kind, namespace string) resource {
		return resource{
			ListerWatcherWithContext: cache.NewListWatchFromClient(client, name, namespace, fields.Everything()), name: name, kind: kind,
		}
	}
	events := builtIn(clients.CoreV1().RESTClient(), "events", "Event", metav1.NamespaceAll)
	events.lossy = true
	leases := builtIn(clients.CoordinationV1().RESTClient(), "leases", "Lease", corev1.NamespaceNodeLease)
	leases.heartbeats = true
	scalable := func(name, kind string) resource {
		r := builtIn(clients.AppsV1().RESTClient(), name, kind, metav1.NamespaceAll)
		r.absentIf, r.without = apierrors.IsForbidden, "scale-downs are inferred from the pods instead"
		return r
	}
	return []resource{
		builtIn(clients.CoreV1().RESTClient(), "nodes", "Node", metav1.NamespaceAll),
		{ListerWatcherWithContext: claims, name: "nodeclaims", kind: "NodeClaim", absentIf: apierrors.IsNotFound},
		// No verdict on a disruption rests on these, so their watch must never hold the others up.
		{ListerWatcherWithContext: pools, name: "nodepools", kind: "NodePool", absentIf: isMissingOrForbidden, lossy: true,
			without: "a rotation's budgets and limits are not known"},
		builtIn(clients.CoreV1().RESTClient(), "pods", "Pod", metav1.NamespaceAll),
		leases,
		builtIn(clients.PolicyV1().RESTClient(), "poddisruptionbudgets", "PodDisruptionBudget", metav1.NamespaceAll),
		builtIn(clients.StorageV1().RESTClient(), "volumeattachments", "VolumeAttachment", metav1.NamespaceAll),
		events,
		scalable("deployments", "Deployment"),
		scalable("statefulsets", "StatefulSet"),
	}, nil
}

func (r resource) isAbsent(err error) bool { return r.absentIf != nil && r.absentIf(err) }

func isMissingOrForbidden(err error) bool {
	return apierrors.IsNotFound(err) || apierrors.IsForbidden(err)
}
