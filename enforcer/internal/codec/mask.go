package codec

import (
	"reflect"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// Fields names the fields of a struct that are decoded, by their Go names. Nil is all of a field, and no names is only that it is set.
type Fields map[string]Fields

// Mask is [Fields] by their protobuf numbers.
type Mask map[protowire.Number]Mask

// MaskOf panics if T lacks one of the fields.
func MaskOf[T any](fields Fields) Mask { return maskOf(reflect.TypeFor[T](), fields) }

func maskOf(t reflect.Type, fields Fields) Mask {
	if fields == nil {
		return nil
	}
	for t.Kind() != reflect.Struct {
		t = t.Elem()
	}
	mask := Mask{}
	for name, inner := range fields {
		field, _ := t.FieldByName(name)
		_, tag, _ := strings.Cut(field.Tag.Get("protobuf"), ",")
		tag, _, _ = strings.Cut(tag, ",")
		number, err := strconv.Atoi(tag)
		if err != nil || len(field.Index) != 1 {
			panic(t.Name() + " has no protobuf field " + name)
		}
		mask[protowire.Number(number)] = maskOf(field.Type, inner)
	}
	return mask
}

// appendKept copies the message without the other fields.
func (m Mask) appendKept(kept, message []byte) (_ []byte, err error) {
	for len(message) > 0 && err == nil {
		number, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			return kept, errMalformed
		}
		switch inner, isKept := m[number]; {
		case !isKept:
		case inner == nil || kind != protowire.BytesType:
			kept = append(kept, message[:length]...)
		default:
			kept, err = inner.appendField(protowire.AppendTag(kept, number, kind), contentOf(message))
		}
		message = message[length:]
	}
	return kept, err
}

// appendField leaves room for the longest length, which is known only afterwards. A varint may be padded.
func (m Mask) appendField(kept, content []byte) ([]byte, error) {
	const room, bits, more = 5, 7, 0x80
	start := len(kept)
	kept, err := m.appendKept(append(kept, make([]byte, room)...), content)
	length := len(kept) - start - room
	for i := range room {
		kept[start+i] = byte(length>>(bits*i)) | more
	}
	kept[start+room-1] &^= more
	return kept, err
}
