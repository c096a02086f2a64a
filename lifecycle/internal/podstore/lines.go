package podstore

import (
	"slices"
	"time"
	"unique"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// storedLine is a [lifecycle.Line] in a third of the memory.
type storedLine struct {
	source unique.Handle[lifecycle.Source] // without its line
	at     int64                           // in Unix microseconds
	line   uint32
	says   lifecycle.Says
}

type storedLines []storedLine

func (s storedLine) unpack() lifecycle.Line {
	l := lifecycle.Line{Says: s.says, At: time.UnixMicro(s.at).UTC(), Source: s.source.Value()}
	l.Source.Line = int(s.line)
	return l
}

func packLines(lines lifecycle.Lines, former *storedLines) *storedLines {
	if lines == nil {
		return nil
	}
	if former != nil && slices.EqualFunc(lines, *former, func(l lifecycle.Line, s storedLine) bool { return l == s.unpack() }) {
		return former
	}
	stored := make(storedLines, len(lines))
	for i, l := range lines {
		line := uint32(l.Source.Line)
		l.Source.Line = 0
		stored[i] = storedLine{unique.Make(l.Source), l.At.UnixMicro(), line, l.Says}
	}
	return &stored
}

func (s *storedLines) unpack() lifecycle.Lines {
	if s == nil {
		return nil
	}
	lines := make(lifecycle.Lines, len(*s))
	for i, stored := range *s {
		lines[i] = stored.unpack()
	}
	return lines
}
