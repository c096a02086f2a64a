package watch

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/nodeobit/nodeobit/enforcer/internal/codec"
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

func resourcesOf(config *rest.Config, overload *overload) ([]resource, error) {
	transport, err := httpClientFor(config, readEvery, overload)
	leaseTransport, leaseErr := httpClientFor(config, readLeasesEvery, overload)
	if err = cmp.Or(err, leaseErr); err != nil {
		return nil, fmt.Errorf("making the API client: %w", err)
	}
	claims, claimsErr := newKarpenterKind[kube.NodeClaim](config, transport, "nodeclaims", "NodeClaim")
	pools, poolsErr := newKarpenterKind[kube.NodePool](config, transport, "nodepools", "NodePool")
	err = errors.Join(claimsErr, poolsErr)

	config = rest.CopyConfig(config)
	config.ContentType = runtime.ContentTypeProtobuf // far cheaper for the server than JSON
	config.NegotiatedSerializer = codec.New(scheme.Scheme, masks())
	selected := func(transport *http.Client, name, kind, namespace string, selector fields.Selector) resource {
		client, failure := clientFor(config, transport, kube.KindOf(kube.New(kind)).GroupVersion())
		err = errors.Join(err, failure)
		return resource{ListerWatcherWithContext: cache.NewListWatchFromClient(client, name, namespace, selector), name: name, kind: kind}
	}
	all := func(name, kind string) resource {
		return selected(transport, name, kind, metav1.NamespaceAll, fields.Everything())
	}
	// Our own are no evidence, and in a rotation they are half of all.
	events := selected(transport, "events", "Event", metav1.NamespaceAll, fields.OneTermNotEqualSelector("source", kube.FieldManager))
	events.lossy = true
	leases := selected(leaseTransport, "leases", "Lease", corev1.NamespaceNodeLease, fields.Everything())
	leases.heartbeats = true
	podClient, failure := clientFor(config, transport, corev1.SchemeGroupVersion)
	err = errors.Join(err, failure)
	scalable := func(name, kind string) resource {
		r := all(name, kind)
		r.absentIf, r.without = apierrors.IsForbidden, "scale-downs are inferred from the pods instead"
		return r
	}
	resources := []resource{
		all("nodes", "Node"),
		{ListerWatcherWithContext: claims, name: "nodeclaims", kind: "NodeClaim", absentIf: apierrors.IsNotFound},
		// No verdict on a disruption rests on these, so their watch must never hold the others up.
		{ListerWatcherWithContext: pools, name: "nodepools", kind: "NodePool", absentIf: isMissingOrForbidden, lossy: true,
			without: "a rotation's budgets and limits are not known"},
		{ListerWatcherWithContext: newPods(podClient), name: "pods", kind: "Pod"},
		leases,
		all("poddisruptionbudgets", "PodDisruptionBudget"),
		all("volumeattachments", "VolumeAttachment"),
		events,
		scalable("deployments", "Deployment"),
		scalable("statefulsets", "StatefulSet"),
	}
	if err != nil {
		return nil, fmt.Errorf("making the API client: %w", err)
	}
	return resources, nil
}

func clientFor(config *rest.Config, transport *http.Client, version schema.GroupVersion) (*rest.RESTClient, error) {
	config = rest.CopyConfig(config)
	if config.GroupVersion, config.APIPath = &version, "/apis"; version.Group == corev1.GroupName {
		config.APIPath = "/api"
	}
	return rest.RESTClientForConfigAndClient(config, transport)
}

func (r resource) isAbsent(err error) bool { return r.absentIf != nil && r.absentIf(err) }

func isMissingOrForbidden(err error) bool {
	return apierrors.IsNotFound(err) || apierrors.IsForbidden(err)
}
