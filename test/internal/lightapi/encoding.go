package lightapi

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// message is a built-in object. Those are kept and served as protobuf, and custom ones as JSON.
type message interface {
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

var kinds = sync.OnceValue(func() map[schema.GroupVersionResource]schema.GroupVersionKind {
	all := map[schema.GroupVersionResource]schema.GroupVersionKind{}
	add := func(kind schema.GroupVersionKind) {
		resource, _ := meta.UnsafeGuessKindToResource(kind)
		all[resource] = kind
	}
	for kind := range scheme.Scheme.AllKnownTypes() {
		add(kind)
	}
	add(schema.FromAPIVersionAndKind("karpenter.sh/v1", "NodeClaim"))
	add(schema.FromAPIVersionAndKind("karpenter.sh/v1", "NodePool"))
	add(schema.FromAPIVersionAndKind("nodeobit.dev/v1alpha1", "NodeDisruption"))
	return all
})

func kindOf(resource schema.GroupVersionResource) (schema.GroupVersionKind, bool) {
	kind, served := kinds()[resource]
	return kind, served
}

func kindOfObject(object client.Object) schema.GroupVersionKind {
	if known, _, err := scheme.Scheme.ObjectKinds(object); err == nil {
		return known[0]
	}
	return object.GetObjectKind().GroupVersionKind()
}

func (c *collection) isCustom() bool {
	return c.kind.Group == "karpenter.sh" || c.kind.Group == "nodeobit.dev"
}

func (c *collection) empty() client.Object {
	object, err := scheme.Scheme.New(c.kind)
	if err != nil || c.isCustom() {
		object = &unstructured.Unstructured{}
	}
	object.GetObjectKind().SetGroupVersionKind(c.kind)
	return object.(client.Object)
}

func encode(object client.Object) ([]byte, error) {
	if builtIn, ok := object.(message); ok && !strings.Contains(kindOfObject(object).Group, "karpenter") {
		return builtIn.Marshal()
	}
	return json.Marshal(object)
}

func (c *collection) decode(raw []byte) (client.Object, error) {
	object := c.empty()
	if c.isCustom() {
		return object, json.Unmarshal(raw, object)
	}
	return object, object.(message).Unmarshal(raw)
}

// enveloped wraps a protobuf message as the API does.
func (c *collection) enveloped(kind string, raw []byte) []byte {
	unknown := runtime.Unknown{TypeMeta: runtime.TypeMeta{APIVersion: c.kind.GroupVersion().String(), Kind: kind}, Raw: raw}
	encoded, _ := unknown.Marshal() // strings and bytes cannot fail
	return append([]byte("k8s\x00"), encoded...)
}

func (c *collection) contentType() string {
	if c.isCustom() {
		return runtime.ContentTypeJSON
	}
	return runtime.ContentTypeProtobuf
}

func wantsMetadata(r *http.Request) bool {
	return strings.Contains(r.Header.Get("Accept"), "as=PartialObjectMetadata")
}

// asked returns a custom object's metadata alone, if the request asks for that.
func asked(r *http.Request, raw []byte) ([]byte, error) {
	if !wantsMetadata(r) {
		return raw, nil
	}
	var partial metav1.PartialObjectMetadata
	err := json.Unmarshal(raw, &partial)
	partial.TypeMeta = metav1.TypeMeta{APIVersion: "meta.k8s.io/v1", Kind: "PartialObjectMetadata"}
	raw, failure := json.Marshal(&partial)
	return raw, errors.Join(err, failure)
}

func (c *collection) respond(w http.ResponseWriter, r *http.Request, raw []byte) (err error) {
	if !c.isCustom() {
		raw = c.enveloped(c.kind.Kind, raw)
	} else if raw, err = asked(r, raw); err != nil {
		return err
	}
	w.Header().Set("Content-Type", c.contentType())
	_, _ = w.Write(raw) // the client has gone
	return nil
}

func (c *collection) encodeList(r *http.Request, about metav1.ListMeta, items []*entry) ([]byte, error) {
	if !c.isCustom() {
		head, err := about.Marshal()
		list := protowire.AppendBytes(protowire.AppendTag(nil, 1, protowire.BytesType), head)
		for _, item := range items {
			list = protowire.AppendBytes(protowire.AppendTag(list, 2, protowire.BytesType), item.raw)
		}
		return c.enveloped(c.kind.Kind+"List", list), err
	}
	kind := c.kind
	if wantsMetadata(r) {
		kind = metav1.SchemeGroupVersion.WithKind("PartialObjectMetadata")
	}
	head, err := json.Marshal(about)
	raws := make([][]byte, len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		raws[i], err = asked(r, items[i].raw)
	}
	return fmt.Appendf(nil, `{"apiVersion":%q,"kind":"%sList","metadata":%s,"items":[%s]}`,
		kind.GroupVersion(), kind.Kind, head, bytes.Join(raws, []byte(","))), err
}

func (c *collection) appendEvent(stream []byte, kind watch.EventType, raw []byte) []byte {
	if c.isCustom() {
		return fmt.Appendf(stream, `{"type":%q,"object":%s}`+"\n", kind, raw)
	}
	event := metav1.WatchEvent{Type: string(kind), Object: runtime.RawExtension{Raw: c.enveloped(c.kind.Kind, raw)}}
	frame, _ := event.Marshal() // as for the envelope
	return append(binary.BigEndian.AppendUint32(stream, uint32(len(frame))), frame...)
}
