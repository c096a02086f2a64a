package frame

import (
	"bytes"
	"slices"
)

// ConsoleLine is a line of zap's console encoder. Its time is in its [Origin].
type ConsoleLine struct {
	Logger string
	// Text is the message, and the JSON of its fields.
	Text []byte
}

// consoleStart finds the logger's name in a line of zap's console encoder:
// time, level, logger, caller, message and JSON, with tabs or spaces between them.
func consoleStart(line []byte) int {
	for i := 0; ; i++ {
		next := bytes.Index(line[i:], []byte("controller"))
		i += next
		if next < 0 {
			return -1
		}
		before := bytes.TrimRight(line[:i], " \t")
		for _, level := range []string{"DEBUG", "INFO", "WARN", "ERROR", "debug", "info", "warn", "error"} {
			if len(before) < i && bytes.HasSuffix(before, []byte(level)) && bytes.ContainsAny(before, "0123456789") {
				return i
			}
		}
	}
}

func (s *scanner) readConsole(line []byte, from Origin) error {
	logger, rest := cutWord(line)
	if caller, after := cutWord(rest); bytes.Contains(caller, []byte(".go:")) {
		rest = after
	}
	if message, _, quoted := bytes.Cut(rest, []byte(`"{""`)); quoted { // a spreadsheet has saved the JSON as a cell
		rest = slices.Concat(message, unquote(rest[len(message)+1:], '"'))
	}
	parsed := ConsoleLine{Logger: string(logger), Text: rest}
	return orOtherProgram(offer(s.formats, func(format *Format) Handler[ConsoleLine] { return format.Console }, parsed, from))
}

func cutWord(text []byte) (word, rest []byte) {
	end := bytes.IndexAny(text, " \t")
	if end < 0 {
		return text, nil
	}
	return text[:end], bytes.TrimLeft(text[end:], " \t")
}
