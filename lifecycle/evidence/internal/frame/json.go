package frame

import (
	"bytes"

	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

const space = " \t\r\n"

// listKeys lead to the entries of an export: kubectl's, CloudWatch's, Loki's, Azure's, Elasticsearch's, CloudTrail's.
var listKeys = map[string]bool{
	"items": true, "events": true, "results": true, "logEvents": true, "result": true, "values": true, "streams": true,
	"records": true, "hits": true, "entries": true, "data": true, "Records": true, "Events": true, "Messages": true,
}

// readJSON reads the values that follow one another from here, over any number of lines. After a
// broken one the window is left at its start, so that the lines that it would swallow are still read.
func (s *scanner) readJSON(w *window, from Origin) (whole bool) {
	for next := byte('{'); next == '{'; next = w.peekPast(" \t,") {
		if err := s.readValue(w, from, 0); err != nil {
			s.skip(err, from.at(w), w.rest)
			return false
		}
	}
	return true
}

// readValue reads an entry, or a list of them one at a time, so that no list needs to fit in memory.
func (s *scanner) readValue(w *window, from Origin, depth int) error {
	if depth > maxWrappers {
		return errTooWrapped
	}
	if depth == 0 && w.rest[0] == '[' {
		return s.readList(w, from, depth)
	}
	var opened int
	list, members := from, s.members[from.wrappers]
	length, err := w.peekJSON(func(c *loosejson.Cursor) { members, opened = findList(c, &list, members[:0], 0) })
	s.members[from.wrappers] = members
	if err != nil {
		return err
	}
	if opened == 0 {
		from.Host = list.Host
		s.readEntry(Entry{w.rest[:length], members}, from.at(w))
		w.advance(length)
		return nil
	}
	w.advance(length)
	if err := s.readList(w, list, depth); err != nil {
		return err
	}
	return s.leaveObjects(w, from, depth, opened)
}

// findList moves to the list of entries in an object, and returns how many objects it is in. If there is none,
// it moves past the value and returns its members, which spares the entry a second pass.
func findList(c *loosejson.Cursor, from *Origin, members []Member, depth int) (_ []Member, opened int) {
	for key := range c.Members() {
		isList := listKeys[string(key)]
		if isList && c.Peek() == '[' {
			from.Listed = string(key) == "items"
			return members, depth + 1
		}
		if isList && c.Peek() == '{' && depth == 0 {
			inner := *c
			if _, opened := findList(&inner, from, nil, depth+1); opened > 0 {
				*c = inner
				return members, opened
			}
		}
		member := Member{key, c.Raw()}
		from.learn(member)
		if len(members) <= loosejson.MaxValues {
			members = append(members, member)
		}
	}
	return members, 0
}

// learn takes what an object says of the list that may follow in it.
func (o *Origin) learn(m Member) {
	switch string(m.Key) {
	case "kind":
		if kind, ok := bytes.CutSuffix(loosejson.Text(m.Value), []byte("List")); ok {
			o.Kind = string(kind)
		}
	case "apiVersion":
		o.APIVersion = string(loosejson.Text(m.Value))
	case "stream":
		if bytes.HasPrefix(m.Value, []byte("{")) {
			labels := entryOf(m.Value, nil)
			o.Host, o.Namespace = labels.host(), labels.Text("namespace")
		}
	}
}

func (s *scanner) readList(w *window, from Origin, depth int) error {
	w.advance(1)
	for {
		switch w.peekPast(space + ",.>") {
		case ']':
			w.advance(1)
			return nil
		case '{', '[', '"':
			if err := s.readValue(w, from, depth+1); err != nil {
				return err
			}
		default:
			return loosejson.ErrBroken
		}
	}
}

// leaveObjects reads on to the end of the objects around a list, and any other list in them.
func (s *scanner) leaveObjects(w *window, from Origin, depth, opened int) error {
	for opened > 0 {
		switch w.peekPast(space + ",>") {
		case '}':
			opened--
			w.advance(1)
		case '"':
			if err := s.readMember(w, from, depth); err != nil {
				return err
			}
		default:
			return loosejson.ErrBroken
		}
	}
	return nil
}

func (s *scanner) readMember(w *window, from Origin, depth int) error {
	var isList bool
	length, err := w.peekJSON(func(c *loosejson.Cursor) {
		isList = listKeys[string(c.Key())] && c.Peek() == '['
		if !isList {
			c.Raw()
		}
	})
	if err != nil {
		return err
	}
	w.advance(length)
	if isList {
		return s.readList(w, from, depth)
	}
	return nil
}
