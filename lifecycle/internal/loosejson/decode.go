package loosejson

import (
	"bytes"
	"encoding/json"
	"hash/maphash"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Decoder fills a struct by its json tags. A value of the wrong type leaves its field empty, the
// last of a repeated key wins, and a key "a.b" stands for b inside a.
// A slice, or a map of strings, is overwritten in place.
type Decoder struct{ decode func() decodeFunc }

type decodeFunc func(*Cursor, reflect.Value)

// NewDecoder returns the decoder of T, which must not contain itself. It passes over the ignored
// fields, each written as the name of a Go struct, a dot and a JSON key.
func NewDecoder[T any](ignored ...string) Decoder {
	return Decoder{sync.OnceValue(func() decodeFunc { return compiler{ignored}.of(reflect.TypeFor[T]()) })}
}

// Read decodes the cursor's next value into a *T.
func (d Decoder) Read(c *Cursor, into any) error {
	c.recent, _ = recentPool.Get().(*recentStrings)
	c.values = 0
	d.decode()(c, reflect.ValueOf(into).Elem())
	recentPool.Put(c.recent)
	c.recent = nil
	return c.err
}

// recentStrings saves making again the few strings that nearly every entry repeats.
type recentStrings [1024]string

var (
	recentPool = sync.Pool{New: func() any { return new(recentStrings) }}
	seed       = maphash.MakeSeed()
)

func (r *recentStrings) of(text []byte) string {
	const longest = 64
	if len(text) == 0 || len(text) > longest {
		return string(text)
	}
	slot := &r[maphash.Bytes(seed, text)%uint64(len(r))]
	if *slot != string(text) {
		*slot = string(text)
	}
	return *slot
}

// Decode decodes a text into a *T.
func (d Decoder) Decode(text []byte, into any) error {
	c := At(text)
	return d.Read(&c, into)
}

type compiler struct{ ignored []string }

var (
	timeType        = reflect.TypeFor[time.Time]()
	unmarshalerType = reflect.TypeFor[json.Unmarshaler]()
	abbreviatedType = reflect.TypeFor[Abbreviated]()
)

// Abbreviated is a struct that can also be written as a string.
type Abbreviated interface{ SetText(string) }

func (m compiler) abbreviated(t reflect.Type) decodeFunc {
	fields := m.object(t)
	return func(c *Cursor, v reflect.Value) {
		if c.Peek() == '{' {
			fields.decode(c, v)
			return
		}
		into, _ := reflect.TypeAssert[Abbreviated](v.Addr())
		into.SetText(c.recent.of(Text(c.Raw())))
	}
}

func (m compiler) of(t reflect.Type) decodeFunc {
	switch {
	case t == timeType:
		return decodeTime
	case t.Kind() == reflect.Struct && t.NumField() == 1 && t.Field(0).Anonymous && t.Field(0).Type == timeType:
		return func(c *Cursor, v reflect.Value) { decodeTime(c, v.Field(0)) }
	case reflect.PointerTo(t).Implements(abbreviatedType):
		return m.abbreviated(t)
	case reflect.PointerTo(t).Implements(unmarshalerType):
		return decodeItself
	}
	switch t.Kind() {
	case reflect.String:
		return func(c *Cursor, v reflect.Value) { v.SetString(c.recent.of(Text(c.Raw()))) }
	case reflect.Bool:
		return func(c *Cursor, v reflect.Value) { v.SetBool(string(Text(c.Raw())) == "true") }
	case reflect.Int, reflect.Int32, reflect.Int64:
		return decodeInt
	case reflect.Pointer:
		return m.pointer(t)
	case reflect.Slice:
		return m.slice(t)
	case reflect.Struct:
		return m.object(t).decode
	}
	if t == reflect.TypeFor[map[string]string]() {
		return decodeStringMap
	}
	if t.Kind() == reflect.Map && t.Key().Kind() == reflect.String {
		return m.mapOf(t)
	}
	return func(c *Cursor, _ reflect.Value) { c.Raw() }
}

func decodeTime(c *Cursor, v reflect.Value) {
	into, _ := reflect.TypeAssert[*time.Time](v.Addr())
	text := Text(c.Raw())
	if text != nil && into.UnmarshalText(text) == nil {
		return
	}
	*into = time.Time{}
	if !bytes.ContainsAny(text, "123456789") || bytes.ContainsAny(text, "*xX<…") { // absent, or masked by hand
		return
	}
	for _, layout := range otherLayouts {
		if t, err := time.Parse(layout, string(text)); err == nil {
			*into = t
			return
		}
	}
	c.fail(ErrTime)
}

// otherLayouts are how Python, Ruby, Go and `date` write a time with its offset.
var otherLayouts = []string{
	"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05 Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02 15:04:05 -0700 MST",
}

// take counts one more element or map entry.
func (c *Cursor) take() bool {
	c.values++
	if c.values > MaxValues {
		c.fail(ErrTooMany)
	}
	return c.err == nil
}

// hugeExponent is no real quantity, and Kubernetes' parser would work on it for hours.
var hugeExponent = regexp.MustCompile(`^"?\s*[-+\d.]*[eE][-+]?\d{4,}\s*"?$`)

func decodeItself(c *Cursor, v reflect.Value) {
	if raw := c.Raw(); raw != nil && !hugeExponent.Match(raw) {
		into, _ := reflect.TypeAssert[json.Unmarshaler](v.Addr())
		_ = into.UnmarshalJSON(raw) // a value of the wrong type
	}
}

func decodeInt(c *Cursor, v reflect.Value) {
	if n, ok := wholeNumber(c.Raw()); ok && !v.OverflowInt(n) {
		v.SetInt(n)
	}
}

// wholeNumber also takes 30.0 and 3e1, as exporters write it that store every number as a float.
func wholeNumber(raw []byte) (int64, bool) {
	text := string(Text(raw))
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, true
	}
	f, err := strconv.ParseFloat(text, 64)
	return int64(f), err == nil && f == math.Trunc(f) && math.Abs(f) < 1<<53
}

func decodeStringMap(c *Cursor, v reflect.Value) {
	into, _ := reflect.TypeAssert[*map[string]string](v.Addr())
	if *into == nil {
		*into = map[string]string{}
	}
	values := *into
	clear(values)
	for key := range c.Members() {
		if !c.take() {
			break
		}
		values[strings.ReplaceAll(c.recent.of(key), `\/`, "/")] = c.recent.of(Text(c.Raw()))
	}
}

func (m compiler) mapOf(t reflect.Type) decodeFunc {
	decode := m.of(t.Elem())
	return func(c *Cursor, v reflect.Value) {
		v.Set(reflect.MakeMap(t))
		for key := range c.Members() {
			if !c.take() {
				break
			}
			name, value := strings.ReplaceAll(c.recent.of(key), `\/`, "/"), reflect.New(t.Elem()).Elem()
			decode(c, value)
			v.SetMapIndex(reflect.ValueOf(name).Convert(t.Key()), value)
		}
	}
}

func (m compiler) pointer(t reflect.Type) decodeFunc {
	decode, isNumber := m.of(t.Elem()), reflect.Zero(t.Elem()).CanInt()
	return func(c *Cursor, v reflect.Value) {
		// A masked number is absent, not zero.
		if first := c.Peek(); first == 'n' || isNumber && !c.atNumber() {
			c.Raw()
			return
		}
		v.Set(reflect.New(t.Elem()))
		decode(c, v.Elem())
	}
}

func (c *Cursor) atNumber() bool {
	ahead := *c
	_, ok := wholeNumber(ahead.Raw())
	return ok
}

func (m compiler) slice(t reflect.Type) decodeFunc {
	decode := m.of(t.Elem())
	return func(c *Cursor, v reflect.Value) {
		v.SetLen(0)
		for n, more := 0, c.enter('['); more && c.nextElement() && c.take(); n++ {
			if n == v.Cap() {
				v.Grow(max(n, 2))
			}
			v.SetLen(n + 1)
			v.Index(n).SetZero()
			decode(c, v.Index(n))
		}
	}
}

type field struct {
	key    string
	index  []int
	decode decodeFunc
	inner  *object // if it is a struct
}

// object holds a struct's fields by the length of their keys, which finds one faster than a map does.
type object [32][]field

func (m compiler) object(t reflect.Type) *object {
	o := &object{}
	m.addFields(o, t, nil)
	return o
}

func (m compiler) addFields(o *object, t reflect.Type, path []int) {
	for f := range t.Fields() {
		key, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		index := slices.Concat(path, f.Index)
		switch {
		case key == "" && f.Anonymous && f.Type.Kind() == reflect.Struct:
			m.addFields(o, f.Type, index)
		case key != "" && f.IsExported() && !slices.Contains(m.ignored, t.Name()+"."+key):
			added := field{key: key, index: index, decode: m.of(f.Type)}
			if f.Type.Kind() == reflect.Struct {
				added.inner = m.object(f.Type)
			}
			o[len(key)%len(o)] = append(o[len(key)%len(o)], added)
		}
	}
}

func (o *object) find(key []byte) *field {
	candidates := o[len(key)%len(o)]
	for i := range candidates {
		// The last byte tells most keys apart, and spares a call.
		if known := candidates[i].key; len(key) > 0 && known[len(known)-1] == key[len(key)-1] && known == string(key) {
			return &candidates[i]
		}
	}
	return nil
}

func (o *object) decode(c *Cursor, v reflect.Value) {
	if !c.enter('{') {
		return
	}
	for key, more := c.nextKey(); more; key, more = c.nextKey() {
		o.decodeMember(c, key, v)
	}
}

func (o *object) decodeMember(c *Cursor, key []byte, v reflect.Value) {
	if f := o.find(key); f != nil {
		f.decode(c, v.FieldByIndex(f.index))
		return
	}
	if dot := bytes.IndexByte(key, '.'); dot > 0 {
		if f := o.find(key[:dot]); f != nil && f.inner != nil {
			f.inner.decodeMember(c, key[dot+1:], v.FieldByIndex(f.index))
			return
		}
	}
	c.Raw()
}
