package codec

import (
	"bytes"
	"errors"
	"fmt"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var (
	errMalformed = errors.New("malformed protobuf")
	magic        = []byte("k8s\x00")
	scratch      = sync.Pool{New: func() any { return new([]byte) }}
)

// firstTwo returns, without a copy, the fields 1 and 2 of a message. The API's envelopes need no more.
func firstTwo(message []byte) (first, second []byte, err error) {
	for len(message) > 0 {
		number, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			return nil, nil, errMalformed
		}
		if number == 1 && kind == protowire.BytesType {
			first = contentOf(message)
		} else if number == 2 && kind == protowire.BytesType {
			second = contentOf(message)
		}
		message = message[length:]
	}
	return first, second, nil
}

// contentOf takes a field with a length, which is known to be whole.
func contentOf(field []byte) []byte {
	_, _, tagLength := protowire.ConsumeTag(field)
	content, _ := protowire.ConsumeBytes(field[tagLength:])
	return content
}

type protoObjects struct {
	runtime.Serializer
	scheme *runtime.Scheme
	masks  map[string]Mask
}

func (s protoObjects) Decode(data []byte, _ *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	envelope, hasMagic := bytes.CutPrefix(data, magic)
	meta, message, err := firstTwo(envelope)
	version, name, metaErr := firstTwo(meta)
	if !hasMagic || err != nil || metaErr != nil {
		return nil, nil, errMalformed
	}
	kind := schema.FromAPIVersionAndKind(string(version), string(name))
	if mask, isMasked := s.masks[kind.Kind]; isMasked {
		kept := scratch.Get().(*[]byte)
		defer scratch.Put(kept)
		if *kept, err = mask.appendKept((*kept)[:0], message); err != nil {
			return nil, &kind, err
		}
		message = *kept
		if into == nil && kind.Kind == "Pod" {
			return encodedPod(message), &kind, nil
		}
	}
	if into, err = runtime.UseOrCreateObject(s.scheme, s.scheme, kind, into); err != nil {
		return nil, &kind, err
	}
	object, hasProtobuf := into.(interface{ Unmarshal([]byte) error })
	if !hasProtobuf {
		return nil, &kind, fmt.Errorf("a %s has no protobuf", kind.Kind)
	}
	return into, &kind, object.Unmarshal(message)
}

// protoEvents decodes into a [metav1.WatchEvent], whose object lasts until the next frame is read.
type protoEvents struct{ runtime.Serializer }

func (protoEvents) Decode(frame []byte, _ *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	kind, extension, err := firstTwo(frame)
	object, _, objectErr := firstTwo(extension)
	*into.(*metav1.WatchEvent) = metav1.WatchEvent{Type: string(kind), Object: runtime.RawExtension{Raw: object}}
	return into, nil, errors.Join(err, objectErr)
}
