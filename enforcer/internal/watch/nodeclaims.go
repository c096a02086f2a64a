package watch

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// nodeClaims watches the version that its last list found served, and decodes only the fields that the model reads.
type nodeClaims struct {
	versions []*cache.ListWatch
	served   *cache.ListWatch
	// first is the version to try first: the newest, unless that used up the last list's time.
	first int
}

type nodeClaimList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []kube.NodeClaim `json:"items"`
}

func (l *nodeClaimList) DeepCopyObject() runtime.Object {
	clone := &nodeClaimList{l.TypeMeta, *l.DeepCopy(), slices.Clone(l.Items)}
	for i := range l.Items {
		clone.Items[i] = *l.Items[i].DeepCopyObject().(*kube.NodeClaim)
	}
	return clone
}

func newNodeClaims(config *rest.Config) (*nodeClaims, error) {
	claims := &nodeClaims{}
	for _, name := range kube.NodeClaimVersions() {
		scheme, version := runtime.NewScheme(), schema.GroupVersion{Group: "karpenter.sh", Version: name}
		scheme.AddKnownTypes(version, &kube.NodeClaim{})
		scheme.AddKnownTypeWithName(version.WithKind("NodeClaimList"), &nodeClaimList{})
		metav1.AddToGroupVersion(scheme, version)
		config := rest.CopyConfig(config)
		config.GroupVersion, config.APIPath = &version, "/apis"
		config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
		client, err := rest.RESTClientFor(config)
		if err != nil {
			return nil, err
		}
		claims.versions = append(claims.versions, cache.NewListWatchFromClient(client, "nodeclaims", metav1.NamespaceAll, fields.Everything()))
	}
	return claims, nil
}

// ListWithContext tries every version, since one can be declared and yet not work: Karpenter 0.37.1 and later
// declare v1, which fails without their conversion webhook. It reports "not found" only if all are missing.
func (n *nodeClaims) ListWithContext(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	if options.Continue != "" {
		return n.served.ListWithContext(ctx, options)
	}
	var failure error
	first := n.first
	n.first = 0
	for i := range n.versions {
		version := (first + i) % len(n.versions)
		n.served = n.versions[version]
		list, err := n.served.ListWithContext(ctx, options)
		if err == nil {
			return list, nil
		}
		if failure == nil || apierrors.IsNotFound(failure) {
			failure = err
		}
		if ctx.Err() != nil {
			n.first = version + 1
			break
		}
	}
	return nil, failure
}

func (n *nodeClaims) WatchWithContext(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
	return n.served.WatchWithContext(ctx, options)
}
