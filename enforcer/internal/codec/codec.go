// Package codec decodes the API server's answers with less work than client-go's own serializers. They copy a message three
// times and decode all of it, or pass over JSON five times.
package codec

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
)

type negotiated struct {
	runtime.NegotiatedSerializer
	types []runtime.SerializerInfo
}

func (n negotiated) SupportedMediaTypes() []runtime.SerializerInfo { return n.types }

// New returns the serializers for a client's configuration. From protobuf, a kind that has a mask gets only those fields,
// and such a pod is an [EncodedPod].
func New(scheme *runtime.Scheme, masks map[string]Mask) runtime.NegotiatedSerializer {
	usual := serializer.NewCodecFactory(scheme).WithoutConversion()
	types := slices.Clone(usual.SupportedMediaTypes())
	for i, info := range types {
		switch info.MediaType {
		case runtime.ContentTypeJSON:
			types[i].Serializer = jsonObjects{info.Serializer, scheme}
			types[i].StreamSerializer = &runtime.StreamSerializerInfo{
				Serializer: jsonEvents{info.Serializer}, Framer: jsonFramer{info.StreamSerializer.Framer},
			}
		case runtime.ContentTypeProtobuf:
			types[i].Serializer = protoObjects{info.Serializer, scheme, masks}
			types[i].StreamSerializer = &runtime.StreamSerializerInfo{
				Serializer: protoEvents{info.Serializer}, Framer: info.StreamSerializer.Framer,
			}
		}
	}
	return negotiated{usual, types}
}
