package frame

import (
	"bytes"
	"errors"
	"regexp"
	"strings"

	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

var (
	yamlOpening = regexp.MustCompile(`^([ >]*)(- +)?` +
		`"?(?:apiVersion|kind|items|metadata|action|count|object|status|conditions|type|insertId)"?:(?:\s|$)`)
	yamlKey   = regexp.MustCompile(`^"?([a-z][A-Za-z]*)"?:(?:\s|$)`)
	yamlItems = regexp.MustCompile(`^"?items"?:\s*(#.*\s*)?$`)
	// To YAML a value masked with stars is an alias, and a line of dots the end of the document.
	yamlMask    = regexp.MustCompile(`(?m)(: +|^ *- +)(\*[^\s"]*)[ \t\r]*$`)
	yamlElision = regexp.MustCompile(`(?m)^ *(\.{3,}|…)[ \t\r]*$`)
)

// readYAML reads a document or an item of a list, if one begins here. It finds the end by the
// indentation, so that a list streams and prose can follow it.
func (s *scanner) readYAML(w *window, from Origin) bool {
	line := w.peekLine(chunk)
	if start := bytes.TrimLeft(line, " >-\""); len(start) == 0 || start[0] < 'a' || start[0] > 't' {
		return false
	}
	opening := yamlOpening.FindSubmatch(line)
	if opening == nil || bytes.HasSuffix(bytes.TrimSpace(line), []byte(",")) || bytes.HasSuffix(bytes.TrimSpace(line), []byte("{")) {
		return false
	}
	if margin := string(opening[1]); len(opening[2]) > 0 {
		s.readYAMLItem(w, margin, from)
	} else {
		s.readYAMLDocument(w, margin, from)
	}
	return true
}

func (s *scanner) readYAMLDocument(w *window, margin string, from Origin) {
	var document []byte
	keys := map[string]bool{}
	streamed := false
	for {
		line, ok := peekInside(w, margin)
		key := yamlKey.FindSubmatch(line)
		// A key that comes again begins the next document: files are joined without "---".
		if !ok || key != nil && keys[string(key[1])] || key == nil && !continues(line) && !bytes.HasPrefix(line, []byte("- ")) {
			break
		}
		if key != nil {
			keys[string(key[1])] = true
		}
		if kind, ok := strings.CutPrefix(string(line), "kind: "); ok {
			from.Kind = strings.TrimSuffix(strings.TrimSpace(kind), "List")
		}
		if version, ok := strings.CutPrefix(string(line), "apiVersion: "); ok {
			from.APIVersion = strings.Trim(version, space+`"'`)
		}
		document = appendBounded(document, line)
		opensItems := yamlItems.Match(line)
		w.skipLine()
		if opensItems {
			streamed, from.Listed = true, true
			s.readYAMLItems(w, from)
		}
	}
	switch {
	case !streamed:
		s.readYAMLObject(w, document, from)
	case !keys["kind"]:
		s.skip(errCutList, from.at(w), nil)
	}
}

func (s *scanner) readYAMLItems(w *window, from Origin) {
	for line := w.peekLine(maxEntry); len(line) > 0; line = w.peekLine(maxEntry) {
		content := bytes.TrimLeft(line, " >")
		switch {
		case bytes.HasPrefix(content, []byte("- ")):
			s.readYAMLItem(w, string(line[:len(line)-len(content)]), from.at(w))
		case len(bytes.TrimSpace(content)) == 0 || content[0] == '#':
			w.skipLine()
		default:
			return
		}
	}
}

func (s *scanner) readYAMLItem(w *window, margin string, from Origin) {
	line, _ := peekInside(w, margin)
	item := appendBounded([]byte(" "), bytes.TrimPrefix(line, []byte("-")))
	for w.skipLine(); ; w.skipLine() {
		line, ok := peekInside(w, margin)
		if !ok || !continues(line) {
			break
		}
		item = appendBounded(item, line)
	}
	// A list that has yet to say its kind cannot end in the middle of a line.
	if from.Listed && from.Kind == "" && !bytes.HasSuffix(item, []byte("\n")) {
		s.skip(errCutObject, from, item)
		return
	}
	s.readYAMLObject(w, item, from)
}

// peekInside returns the next line without the margin, if it has it or is blank.
func peekInside(w *window, margin string) ([]byte, bool) {
	line := w.peekLine(maxEntry)
	if len(bytes.Trim(line, space+">")) == 0 {
		return []byte("\n"), len(line) > 0
	}
	return bytes.CutPrefix(line, []byte(margin))
}

func continues(line []byte) bool {
	return len(line) > 0 && (strings.IndexByte(space+"#", line[0]) >= 0 || yamlElision.Match(line))
}

func appendBounded(document, line []byte) []byte {
	if len(document) > maxYAML {
		return document
	}
	return append(document, line...)
}

func (s *scanner) readYAMLObject(w *window, document []byte, from Origin) {
	object, err := yamlToJSON(document)
	if errors.Is(err, errBrokenYAML) || err == nil && bytes.Contains(document, []byte("\n...")) {
		object, err = yamlToJSON(yamlMask.ReplaceAll(yamlElision.ReplaceAll(document, nil), []byte(`$1"$2"`)))
	}
	if c := loosejson.At(object); err == nil && c.Raw() == nil {
		err = c.Err()
	}
	if err == nil && endsHere(w) && loosejson.Member(object, "items") == nil && isCutObject(document, object) {
		s.skip(errCutObject, from, document)
		// People also cut the status off by hand. What comes before it is still true.
		if loosejson.Member(object, "spec") == nil {
			return
		}
	}
	if err != nil {
		s.skip(err, from, document)
		return
	}
	// A status that lost its quotes is a boolean to YAML.
	object = bytes.ReplaceAll(object, []byte(`"status":true`), []byte(`"status":"True"`))
	object = bytes.ReplaceAll(object, []byte(`"status":false`), []byte(`"status":"False"`))
	if object[0] == '{' { // it can have a list on one line
		s.readJSON(windowOn(object), from)
	} else {
		s.readEntry(s.parse(object, from), from)
	}
}
