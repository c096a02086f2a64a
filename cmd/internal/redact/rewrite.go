package redact

import (
	"reflect"
	"sync"
	"time"
)

// rewrite passes every string under v through change. It copies what v points to before it writes,
// and clears what it cannot look into.
func rewrite(v reflect.Value, h handling, change func(handling, string) string) {
	switch v.Kind() {
	case reflect.String:
		if v.Len() > 0 && !isEnumeration(v.Type()) {
			v.SetString(change(h, v.String()))
		}
	case reflect.Struct:
		rewriteStruct(v, change)
	case reflect.Slice, reflect.Array:
		rewriteList(v, h, change)
	case reflect.Pointer:
		if !v.IsNil() {
			v.Set(rewritten(v.Elem(), h, change).Addr())
		}
	case reflect.Interface:
		if !v.IsNil() {
			v.Set(rewritten(v.Elem(), h, change))
		}
	case reflect.Map:
		if !v.IsNil() {
			fresh := reflect.MakeMap(v.Type())
			for key, value := range v.Seq2() {
				fresh.SetMapIndex(rewritten(key, h, change), rewritten(value, h, change))
			}
			v.Set(fresh)
		}
	}
}

func rewritten(v reflect.Value, h handling, change func(handling, string) string) reflect.Value {
	fresh := reflect.New(v.Type()).Elem()
	fresh.Set(v)
	rewrite(fresh, h, change)
	return fresh
}

func rewriteList(v reflect.Value, h handling, change func(handling, string) string) {
	if v.Type().Elem().Kind() == reflect.Uint8 {
		v.SetZero()
		return
	}
	if v.Kind() == reflect.Slice && v.Len() > 0 {
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
	}
	for i := range v.Len() {
		rewrite(v.Index(i), h, change)
	}
}

// layout is how the exported fields of one struct type are handled.
type layout struct {
	fields     map[int]handling
	hasPrivate bool
}

var layouts sync.Map // of reflect.Type to *layout

func layoutOf(t reflect.Type) *layout {
	if l, ok := layouts.Load(t); ok {
		return l.(*layout)
	}
	l := &layout{fields: map[int]handling{}}
	for i := range t.NumField() {
		if field := t.Field(i); field.IsExported() {
			l.fields[i] = handlingOf(t, field)
		} else {
			l.hasPrivate = true
		}
	}
	layouts.Store(t, l)
	return l
}

func rewriteStruct(v reflect.Value, change func(handling, string) string) {
	if v.Type() == reflect.TypeFor[time.Time]() {
		return
	}
	l := layoutOf(v.Type())
	if l.hasPrivate {
		exported := reflect.New(v.Type()).Elem()
		for i := range l.fields {
			exported.Field(i).Set(v.Field(i))
		}
		v.Set(exported)
	}
	for i := range v.NumField() {
		if h, ok := l.fields[i]; ok {
			rewrite(v.Field(i), h.within(v), change)
		}
	}
}
