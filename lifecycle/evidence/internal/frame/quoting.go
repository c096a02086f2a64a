package frame

import (
	"bytes"

	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

// readQuotedJSON reads JSON that a line has as a string, in CSV's manner or in JSON's own.
func (s *scanner) readQuotedJSON(w *window, start int, from Origin) bool {
	if rest := w.rest[start:]; !bytes.HasPrefix(rest, []byte(`{""`)) && !bytes.HasPrefix(rest, []byte(`{\"`)) {
		return false
	}
	if line := w.peekLine(maxEntry); len(line) > start {
		s.unwrap(unquote(line[start:], line[start+1]), from)
	}
	return true
}

// unquoted returns the line from start on, without the escapes of a quote that opens just before.
func unquoted(line []byte, start int) []byte {
	content := bytes.TrimSpace(line[start:])
	if first := bytes.IndexByte(content, '"'); first > 0 && bytes.IndexByte(line[:start], '"') >= 0 {
		if content[first-1] == '\\' {
			return unquote(content, '\\')
		}
		if bytes.HasPrefix(content[first:], []byte(`""`)) {
			return unquote(content, '"')
		}
	}
	return content
}

// unquote removes one level of escapes, up to the closing quote.
func unquote(text []byte, escape byte) []byte {
	plain := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == escape && i+1 < len(text) && (text[i+1] == '"' || text[i+1] == escape) {
			i++
		} else if text[i] == '"' {
			break
		}
		plain = append(plain, text[i])
	}
	return plain
}

func isJSONString(line []byte) bool {
	c := loosejson.At(line)
	return line[0] == '"' && len(c.Raw()) == len(line) && bytes.IndexByte(line, '\\') >= 0
}
