package frame

import (
	"strings"

	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

const space = " \t\r\n"

// listKeys lead to the entries of an export: kubectl's, CloudWatch's, Loki's, Azure's, Elasticsearch's.
var listKeys = map[string]bool{
	"items": true, "events": true, "results": true, "logEvents": true, "result": true, "values": true, "streams": true,
	"records": true, "hits": true, "entries": true, "data": true,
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
	list := from
	length, err := w.peekJSON(func(c *loosejson.Cursor) { opened = findList(c, &list, 0) })
	if err != nil {
		return err
	}
	if opened == 0 {
		from.Host = list.Host
		s.readEntry(w.rest[:length], from.at(w))
		w.advance(length)
		return nil
	}
	w.advance(length)
	if err := s.readList(w, list, depth); err != nil {
		return err
	}
	return s.leaveObjects(w, from, depth, opened)
}

// findList moves to the list of entries in an object, and returns how many objects it is in. If
// there is none, it moves past the value and returns 0.
func findList(c *loosejson.Cursor, from *Origin, depth int) int {
	for key := range c.Members() {
		isList := listKeys[string(key)]
		switch {
		case isList && c.Peek() == '[':
			from.Listed = string(key) == "items"
			return depth + 1
		case isList && c.Peek() == '{' && depth == 0:
			if opened := findList(c, from, depth+1); opened > 0 {
				return opened
			}
		case string(key) == "kind":
			if kind, ok := strings.CutSuffix(string(loosejson.Text(c.Raw())), "List"); ok {
				from.Kind = kind
			}
		case string(key) == "apiVersion":
			from.APIVersion = string(loosejson.Text(c.Raw()))
		case string(key) == "stream" && c.Peek() == '{':
			from.Host = entryOf(c.Raw(), nil).host()
		}
	}
	return 0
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
