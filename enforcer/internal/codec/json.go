package codec

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsonv1.ParseBytesWithLooseRFC4648(true))

// Unmarshal takes all the JSON that the API server does. Names must match in case.
func Unmarshal[T any](text []byte, into *T) error { return json.Unmarshal(text, into, lenient) }

// Read is [Unmarshal] of a whole stream.
func Read[T any](text io.Reader, into *T) error { return json.UnmarshalRead(text, into, lenient) }

type jsonObjects struct {
	runtime.Serializer
	scheme *runtime.Scheme
}

func (s jsonObjects) Decode(text []byte, _ *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	kind, err := kindOfJSON(text)
	if err == nil {
		into, err = runtime.UseOrCreateObject(s.scheme, s.scheme, kind, into)
	}
	if err == nil {
		err = json.Unmarshal(text, into, lenient)
	}
	return into, &kind, err
}

var kindDecoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// kindOfJSON reads no further than it must. The two members usually come first.
func kindOfJSON(text []byte) (schema.GroupVersionKind, error) {
	var meta metav1.TypeMeta
	decoder := kindDecoders.Get().(*jsontext.Decoder)
	defer kindDecoders.Put(decoder)
	decoder.Reset(bytes.NewBuffer(text), lenient)
	_, err := decoder.ReadToken()
	for err == nil && (meta.Kind == "" || meta.APIVersion == "") && decoder.PeekKind() == '"' {
		name, _ := decoder.ReadToken() // an error comes again with the value
		switch name.String() {
		case "kind":
			err = json.UnmarshalDecode(decoder, &meta.Kind)
		case "apiVersion":
			err = json.UnmarshalDecode(decoder, &meta.APIVersion)
		default:
			err = decoder.SkipValue()
		}
	}
	return meta.GroupVersionKind(), err
}

// jsonEvents decodes into a [metav1.WatchEvent].
type jsonEvents struct{ runtime.Serializer }

func (jsonEvents) Decode(text []byte, _ *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	return into, nil, json.Unmarshal(text, into, lenient)
}

type jsonFramer struct{ runtime.Framer }

func (jsonFramer) NewFrameReader(stream io.ReadCloser) io.ReadCloser {
	return &jsonFrames{Closer: stream, values: jsontext.NewDecoder(stream, lenient)}
}

// jsonFrames gives one value for each read, or a part of it and [io.ErrShortBuffer].
type jsonFrames struct {
	io.Closer
	values *jsontext.Decoder
	rest   []byte
}

func (f *jsonFrames) Read(frame []byte) (n int, err error) {
	if len(f.rest) == 0 {
		f.rest, err = f.values.ReadValue()
	}
	if cause := errors.Unwrap(err); cause != nil { // client-go knows a broken connection only by its very error
		err = cause
	}
	n = copy(frame, f.rest)
	if f.rest = f.rest[n:]; len(f.rest) > 0 {
		err = io.ErrShortBuffer
	}
	return n, err
}
