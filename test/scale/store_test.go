package scale_test

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeobit/nodeobit/test/internal/lightapi"
)

// store is where the machines' objects are.
type store interface {
	// write saves and removes objects in one transaction, which takes at most 128.
	write(ctx context.Context, saved []client.Object, removed ...client.Object) error
}

type lightStore struct{ *lightapi.Server }

func (s lightStore) write(_ context.Context, saved []client.Object, removed ...client.Object) error {
	return s.Write(saved, removed...)
}

// etcdStore writes straight into etcd, in the API server's own encodings. Through the API server, a large
// cluster takes hours to fill, and two cores cannot renew its Leases.
type etcdStore struct{ etcd *clientv3.Client }

func openEtcd(b *testing.B, url string) etcdStore {
	etcd, err := clientv3.New(clientv3.Config{Endpoints: []string{url}})
	require.NoError(b, err)
	b.Cleanup(func() { _ = etcd.Close() })
	return etcdStore{etcd}
}

func (s etcdStore) write(ctx context.Context, saved []client.Object, removed ...client.Object) error {
	var changes []clientv3.Op
	for _, object := range saved {
		value, err := encode(object)
		if err != nil {
			return err
		}
		changes = append(changes, clientv3.OpPut(keyOf(object), string(value)))
	}
	for _, object := range removed {
		changes = append(changes, clientv3.OpDelete(keyOf(object)))
	}
	_, err := s.etcd.Txn(ctx).Then(changes...).Commit()
	return err
}

// writeEach gives each change a revision of its own, as the API server does. A watch that resumes skips
// the rest of a revision, so one that must miss nothing can have only one change in each.
func (f *fleet) writeEach(ctx context.Context, saved, removed []client.Object) (err error) {
	for _, object := range saved {
		err = errors.Join(err, f.write(ctx, []client.Object{object}))
	}
	for _, object := range removed {
		err = errors.Join(err, f.write(ctx, nil, object))
	}
	return err
}

func encode(object client.Object) ([]byte, error) {
	if _, custom := object.(*karpv1.NodeClaim); custom {
		return json.Marshal(object)
	}
	return runtime.Encode(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), object)
}

func keyOf(object client.Object) string {
	resource := strings.ToLower(reflect.TypeOf(object).Elem().Name()) + "s"
	switch object.(type) {
	case *corev1.Node:
		resource = "minions"
	case *karpv1.NodeClaim:
		resource = "karpenter.sh/nodeclaims"
	}
	return path.Join("/registry", resource, object.GetNamespace(), object.GetName())
}
