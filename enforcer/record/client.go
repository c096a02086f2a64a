package record

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/internal/codec"
	"github.com/nodeobit/nodeobit/enforcer/internal/paged"
)

// Resource is the records' name in the API.
const Resource = "nodedisruptions"

// Client reads and writes records. It needs no discovery, so it can be made before the CRD exists.
type Client struct {
	*gentype.ClientWithList[*v1alpha1.NodeDisruption, *v1alpha1.NodeDisruptionList]
	metadata   metadata.ResourceInterface
	parameters runtime.ParameterCodec
}

// NewClient returns a client with a rate limit of its own.
func NewClient(config *rest.Config) (*Client, error) {
	partial, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("making the API client: %w", err)
	}
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion = "/apis", &v1alpha1.GroupVersion
	config.NegotiatedSerializer = codec.New(scheme, nil)
	client, err := rest.RESTClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("making the API client: %w", err)
	}
	parameters := runtime.NewParameterCodec(scheme)
	return &Client{
		gentype.NewClientWithList(Resource, client, parameters, metav1.NamespaceAll,
			func() *v1alpha1.NodeDisruption { return &v1alpha1.NodeDisruption{} },
			func() *v1alpha1.NodeDisruptionList { return &v1alpha1.NodeDisruptionList{} }),
		partial.Resource(v1alpha1.GroupVersion.WithResource(Resource)), parameters,
	}, nil
}

// Each visits every record, a page at a time, and returns the version to watch from.
func (c *Client) Each(ctx context.Context, visit func(*v1alpha1.NodeDisruption)) (string, error) {
	return paged.Each(ctx, c.List, metav1.ListOptions{}, visit)
}

// EachMetadata is like Each, but fetches only the metadata.
func (c *Client) EachMetadata(ctx context.Context, visit func(*metav1.PartialObjectMetadata)) error {
	_, err := paged.Each(ctx, c.metadata.List, metav1.ListOptions{}, visit)
	return err
}

// ListWatch is the client in the form that a watch needs.
func (c *Client) ListWatch() *cache.ListWatch {
	return &cache.ListWatch{
		ListWithContextFunc:  func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return c.List(ctx, o) },
		WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) { return c.Watch(ctx, o) },
	}
}
