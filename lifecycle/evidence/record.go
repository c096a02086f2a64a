package evidence

import (
	"bytes"
	"errors"
	"strings"

	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

// shape reads one kind of JSON object. It returns errNoShape, and does nothing, for any other kind.
type shape func(*file, record, origin) error

// shapes are tried in order. To read a new kind of record, write a shape and list it here.
func shapes() []shape {
	return []shape{
		(*file).readCloudWatchMessage,
		(*file).readWatchEvent,
		(*file).readOwnRecord,
		(*file).readAuditEvent,
		(*file).readDumpedObject,
		(*file).readKarpenterRecord,
		(*file).readKubeletRecord,
		(*file).readEventRow,
		(*file).readEnvelope,
	}
}

// record is a JSON object with its members found, but not decoded.
type record struct {
	raw     []byte
	members []member
}

type member struct{ key, value []byte }

func recordOf(raw []byte, reused []member) record {
	r := record{raw, reused[:0]}
	c := loosejson.At(raw)
	for key := range c.Members() {
		if len(r.members) > loosejson.MaxValues {
			break
		}
		r.members = append(r.members, member{key, c.Raw()})
	}
	return r
}

// get returns the raw value of the first of the keys that the record has, in any letter case.
func (r record) get(keys ...string) []byte {
	for _, key := range keys {
		for _, m := range r.members {
			if len(m.key) == len(key) && strings.EqualFold(string(m.key), key) && len(m.value) > 0 && string(m.value) != "null" {
				return m.value
			}
		}
	}
	return nil
}

func (r record) has(keys ...string) bool { return r.get(keys...) != nil }

func (r record) text(keys ...string) string { return string(loosejson.Text(r.get(keys...))) }

func (f *file) readRecord(raw []byte, from origin) {
	f.begin(from.line)
	err := errNoShape
	switch raw[0] {
	case '"':
		f.unwrap(loosejson.Text(raw), from)
		return
	case '[':
		err = f.readRow(raw, from)
	case '{':
		r := recordOf(raw, f.members[from.wrappers].members)
		f.members[from.wrappers] = r
		if len(r.members) > loosejson.MaxValues {
			err = loosejson.ErrTooMany
			break
		}
		for _, read := range shapes() {
			if err = read(f, r, from); !errors.Is(err, errNoShape) {
				break
			}
		}
	}
	if err != nil {
		f.skip(err, from, raw)
	}
}

// readRow reads Loki's [time, line] and CloudWatch Insights' [{field, value}, ...].
func (f *file) readRow(row []byte, from origin) error {
	var pairs [][]byte
	err := errNoShape
	for cell := range loosejson.Elements(row) {
		if len(pairs) > loosejson.MaxValues {
			return loosejson.ErrTooMany
		}
		name, value := loosejson.Member(cell, "field"), loosejson.Member(cell, "value")
		switch at := parseStamp(loosejson.Text(cell)); {
		case name != nil && value != nil:
			pairs = append(pairs, bytes.Join([][]byte{name, value}, []byte(":")))
		case cell[0] == '"' && len(cell) < 40 && !at.IsZero():
			from.stamp = at
		case cell[0] == '"':
			f.unwrap(loosejson.Text(cell), from)
			err = nil
		}
	}
	if pairs == nil {
		return err
	}
	f.readRecord(objectOf(pairs), from)
	return nil
}

func objectOf(pairs [][]byte) []byte {
	return append(append([]byte("{"), bytes.Join(pairs, []byte(","))...), '}')
}
