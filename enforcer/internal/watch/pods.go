package watch

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/nodeobit/nodeobit/enforcer/internal/codec"
)

// newPods reads each page of a list as a stream.
func newPods(client *rest.RESTClient) *cache.ListWatch {
	pods, mask := cache.NewListWatchFromClient(client, "pods", metav1.NamespaceAll, fields.Everything()), masks()["Pod"]
	pods.ListWithContextFunc = func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		page, err := client.Get().Resource("pods").VersionedParams(&options, metav1.ParameterCodec).Stream(ctx)
		if err != nil {
			return nil, err
		}
		defer page.Close()
		return codec.ReadPods(page, mask)
	}
	return pods
}
