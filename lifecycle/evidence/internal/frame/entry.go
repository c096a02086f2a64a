package frame

import (
	"bytes"
	"cmp"
	"errors"
	"strings"

	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/stamp"
	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

var errUnknownJSON = errors.New("JSON that is no log line or API object that is read")

// Entry is a JSON object with its members found, but not decoded. A YAML document and a table's row also become one.
// It is only lent: the next entry takes its memory.
type Entry struct {
	Raw     []byte
	Members []Member
}

// Member is a key without its quotes, and a value as it is written.
type Member struct{ Key, Value []byte }

func entryOf(raw []byte, reused []Member) Entry {
	e := Entry{raw, reused[:0]}
	c := loosejson.At(raw)
	for key := range c.Members() {
		if len(e.Members) > loosejson.MaxValues {
			break
		}
		e.Members = append(e.Members, Member{key, c.Raw()})
	}
	return e
}

// Get returns the raw value of the first of the keys that the entry has, in any letter case.
func (e Entry) Get(keys ...string) []byte {
	for _, key := range keys {
		for _, m := range e.Members {
			if len(m.Key) == len(key) && strings.EqualFold(string(m.Key), key) && len(m.Value) > 0 && string(m.Value) != "null" {
				return m.Value
			}
		}
	}
	return nil
}

// Has reports whether the entry has any of the keys.
func (e Entry) Has(keys ...string) bool { return e.Get(keys...) != nil }

// Text is the value that [Entry.Get] finds, without quotes or escapes.
func (e Entry) Text(keys ...string) string { return string(loosejson.Text(e.Get(keys...))) }

// parse finds the members, in the memory of the entry before.
func (s *scanner) parse(raw []byte, from Origin) Entry {
	entry := entryOf(raw, s.members[from.wrappers])
	s.members[from.wrappers] = entry.Members
	return entry
}

// readEntry reads any JSON value. Only an object has members.
func (s *scanner) readEntry(entry Entry, from Origin) {
	raw := entry.Raw
	s.sink.Begin(from.Line)
	err := errUnknownJSON
	switch raw[0] {
	case '"':
		s.unwrap(loosejson.Text(raw), from)
		return
	case '[':
		err = s.readRow(raw, from)
	case '{':
		err = s.readObject(entry, from)
	}
	if err != nil {
		s.skip(err, from, raw)
	}
}

// readObject takes an object that no format knows for an envelope.
func (s *scanner) readObject(entry Entry, from Origin) error {
	if len(entry.Members) > loosejson.MaxValues {
		return loosejson.ErrTooMany
	}
	// CloudWatch's whole line says more than the fields that a query picked from it.
	if entry.Has("@message") {
		return s.readEnvelope(entry, from)
	}
	if line := rejoined(entry); line != nil {
		from.Stamp, from.Host = entry.Stamp().Within(from.Stamp), cmp.Or(entry.host(), from.Host)
		s.unwrap(line, from)
		return nil
	}
	err := offer(s.formats, func(format *Format) Handler[Entry] { return format.Entry }, entry, from)
	if errors.Is(err, ErrOtherFormat) {
		return s.readEnvelope(entry, from)
	}
	return err
}

// readRow reads Loki's [time, line] and CloudWatch Insights' [{field, value}, ...].
func (s *scanner) readRow(row []byte, from Origin) error {
	var pairs [][]byte
	err := errUnknownJSON
	for cell := range loosejson.Elements(row) {
		if len(pairs) > loosejson.MaxValues {
			return loosejson.ErrTooMany
		}
		name, value := loosejson.Member(cell, "field"), loosejson.Member(cell, "value")
		at := stamp.Parse(loosejson.Text(cell))
		switch {
		case name != nil && value != nil:
			pairs = append(pairs, bytes.Join([][]byte{name, value}, []byte(":")))
		case cell[0] == '"' && len(cell) < 40 && !at.IsZero():
			from.Stamp = at
		case cell[0] == '"':
			s.unwrap(loosejson.Text(cell), from)
			err = nil
		}
	}
	if pairs == nil {
		return err
	}
	s.readEntry(s.parse(objectOf(pairs), from), from)
	return nil
}

func objectOf(pairs [][]byte) []byte {
	return append(append([]byte("{"), bytes.Join(pairs, []byte(","))...), '}')
}
