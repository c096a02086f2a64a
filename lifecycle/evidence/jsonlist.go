package evidence

import (
	"strings"

	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

const space = " \t\r\n"

// listKeys hold the records of an export: kubectl's, CloudWatch's, Loki's, Azure's, Elasticsearch's.
var listKeys = map[string]bool{
	"items": true, "events": true, "results": true, "logEvents": true, "result": true, "values": true, "streams": true,
	"records": true, "hits": true, "entries": true, "data": true,
}

// readJSON reads the values that follow one another from here, over any number of lines. After a
// broken one the window is left at its start, so that the lines that it would swallow are still read.
func (f *file) readJSON(w *window, from origin) (whole bool) {
	for next := byte('{'); next == '{'; next = w.peekPast(" \t,") {
		if err := f.readValue(w, from, 0); err != nil {
			f.skip(err, from.at(w), w.rest)
			return false
		}
	}
	return true
}

func (o origin) at(w *window) origin {
	if w.source != nil {
		o.line = w.line
	}
	return o
}

// readValue reads a record, or a list of them one at a time, so that no list needs to fit in memory.
func (f *file) readValue(w *window, from origin, depth int) error {
	if depth > maxWrappers {
		return errTooWrapped
	}
	if depth == 0 && w.rest[0] == '[' {
		return f.readList(w, from, depth)
	}
	var opened int
	list := from
	length, err := w.peekJSON(func(c *loosejson.Cursor) { opened = findList(c, &list, 0) })
	if err != nil {
		return err
	}
	if opened == 0 {
		from.host = list.host
		f.readRecord(w.rest[:length], from.at(w))
		w.advance(length)
		return nil
	}
	w.advance(length)
	if err := f.readList(w, list, depth); err != nil {
		return err
	}
	return f.leaveObjects(w, from, depth, opened)
}

// findList moves to the list of records in an object, and returns how many objects it is in. If
// there is none, it moves past the value and returns 0.
func findList(c *loosejson.Cursor, from *origin, depth int) int {
	for key := range c.Members() {
		switch isList := listKeys[string(key)]; {
		case isList && c.Peek() == '[':
			from.listed = string(key) == "items"
			return depth + 1
		case isList && c.Peek() == '{' && depth == 0:
			if opened := findList(c, from, depth+1); opened > 0 {
				return opened
			}
		case string(key) == "kind":
			if kind, ok := strings.CutSuffix(string(loosejson.Text(c.Raw())), "List"); ok {
				from.kind = kind
			}
		case string(key) == "apiVersion":
			from.apiVersion = string(loosejson.Text(c.Raw()))
		case string(key) == "stream" && c.Peek() == '{':
			from.host = hostIn(recordOf(c.Raw(), nil))
		}
	}
	return 0
}

func (f *file) readList(w *window, from origin, depth int) error {
	w.advance(1)
	for {
		switch w.peekPast(space + ",.>") {
		case ']':
			w.advance(1)
			return nil
		case '{', '[', '"':
			if err := f.readValue(w, from, depth+1); err != nil {
				return err
			}
		default:
			return loosejson.ErrBroken
		}
	}
}

// leaveObjects reads on to the end of the objects around a list, and any other list in them.
func (f *file) leaveObjects(w *window, from origin, depth, opened int) error {
	for opened > 0 {
		switch w.peekPast(space + ",>") {
		case '}':
			opened--
			w.advance(1)
		case '"':
			if err := f.readMember(w, from, depth); err != nil {
				return err
			}
		default:
			return loosejson.ErrBroken
		}
	}
	return nil
}

func (f *file) readMember(w *window, from origin, depth int) error {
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
		return f.readList(w, from, depth)
	}
	return nil
}
