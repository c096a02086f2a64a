package tracing

import (
	"errors"

	"go.opentelemetry.io/otel/trace"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// The numbers of OTLP's fields. Each message down to the span has its own part first, and then a list.
const (
	resourcesField      = 1
	ownField, listField = 1, 2

	idField, parentField, nameField, startField, endField, attributesField = 2, 4, 5, 7, 8, 9
	keyField, valueField, textField                                        = 1, 2, 1
)

var errNoID = errors.New("a span has no valid ID")

// Unmarshal is the inverse of [Marshal]. The spans share the memory of their encoding. A record's are read at each of its
// writes, and decoding them whole would take more time than all else in a rotation.
func Unmarshal(encoded []byte) (spans []Span, err error) {
	err = eachNumbered(encoded, resourcesField, func(ofResource []byte) error {
		resource := &resourcepb.Resource{}
		return eachListed(ofResource, resource, func(ofScope []byte) error {
			scope := &commonpb.InstrumentationScope{}
			return eachListed(ofScope, scope, func(message []byte) error {
				h, err := decodeHead(message)
				s := Span{resource, scope, &tracepb.Span{}, h}
				s.span.ProtoReflect().SetUnknown(message)
				spans = append(spans, s)
				return err
			})
		})
	})
	return spans, err
}

// eachField gives the content of a field that has a length, and else its bytes as they are.
func eachField(message []byte, visit func(protowire.Number, []byte) error) error {
	for len(message) > 0 {
		number, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			return protowire.ParseError(length)
		}
		_, _, tagLength := protowire.ConsumeTag(message)
		value := message[tagLength:length:length]
		if kind == protowire.BytesType {
			value, _ = protowire.ConsumeBytes(value)
		}
		if err := visit(number, value); err != nil {
			return err
		}
		message = message[length:]
	}
	return nil
}

func eachNumbered(message []byte, wanted protowire.Number, visit func([]byte) error) error {
	return eachField(message, func(number protowire.Number, value []byte) error {
		if number != wanted {
			return nil
		}
		return visit(value)
	})
}

// eachListed decodes the message's own part, and visits its list.
func eachListed(message []byte, own proto.Message, visit func([]byte) error) error {
	if err := eachNumbered(message, ownField, func(part []byte) error { return proto.Unmarshal(part, own) }); err != nil {
		return err
	}
	return eachNumbered(message, listField, visit)
}

func decodeHead(span []byte) (*head, error) {
	h, hasID := &head{}, false
	err := eachField(span, func(number protowire.Number, value []byte) error {
		switch number {
		case idField:
			hasID = len(value) == len(trace.SpanID{})
			copy(h.id[:], value)
		case parentField:
			copy(h.parent[:], value)
		case nameField:
			h.about.name = string(value)
		case startField:
			unixNano, _ := protowire.ConsumeFixed64(value)
			h.start = timeOf(unixNano)
		case endField:
			unixNano, _ := protowire.ConsumeFixed64(value)
			h.end = timeOf(unixNano)
		case attributesField:
			return h.about.decode(value)
		}
		return nil
	})
	if err == nil && !hasID {
		err = errNoID
	}
	return h, err
}

// decode takes an attribute, if it is a part of the subject.
func (s *subject) decode(attribute []byte) error {
	var part *string
	return eachField(attribute, func(number protowire.Number, value []byte) error {
		if number == keyField {
			part = s.partIn(string(value))
		}
		if number != valueField || part == nil {
			return nil
		}
		return eachNumbered(value, textField, func(text []byte) error {
			*part = string(text)
			return nil
		})
	})
}

// events decodes a stored span.
func (s Span) events() []*tracepb.Span_Event {
	var stored tracepb.Span
	_ = proto.Unmarshal(s.span.ProtoReflect().GetUnknown(), &stored) // a malformed one tells of nothing
	return append(stored.GetEvents(), s.span.GetEvents()...)
}
