package frame

import (
	"bytes"
	"regexp"

	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/stamp"
)

// Origin is where a piece of text was found, and what its wrappers said of it.
type Origin struct {
	Line  int
	Stamp stamp.Stamp
	// Host and Program wrote the line, according to the journal or a log shipper.
	Host, Program string
	// Namespace is Loki's label of that name.
	Namespace string
	// Listed is true for an item of a Kubernetes list. Kind and APIVersion are what the list says of its items.
	Listed           bool
	Kind, APIVersion string
	// wrappers counts those around the text, and wrapped is the sum of their sizes.
	wrappers, wrapped int
}

func (o Origin) at(w *window) Origin {
	if w.source != nil {
		o.Line = w.line
	}
	return o
}

var journalPrefix = regexp.MustCompile(`\d\d:\d\d:\d\d\S* (?:[A-Z]{3,4} |[-+]\d{2,4} )?(\S+) ([\w./@()-]+)(?:\[\d+\])?: `)

// writer is the end of a journal's prefix, " host program[pid]: ", and what it says.
type writer struct {
	text          []byte
	host, program string
}

// behind adds what a prefix says.
func (s *scanner) behind(prefix []byte, from Origin) Origin {
	from.Stamp = stamp.Last(prefix).Within(from.Stamp)
	if _, label, found := bytes.Cut(prefix, []byte(` namespace="`)); found {
		namespace, _, _ := bytes.Cut(label, []byte(`"`))
		from.Namespace = string(namespace)
	}
	if !bytes.Contains(prefix, []byte(": ")) {
		return from
	}
	// The pattern costs more than all the rest of a line, and most lines have the writer of the one before.
	if s.writer.text == nil || !bytes.HasSuffix(prefix, s.writer.text) {
		m := journalPrefix.FindSubmatchIndex(prefix)
		if m == nil {
			return from
		}
		s.writer = writer{text: bytes.Clone(prefix[m[2]-1 : m[1]]), host: string(prefix[m[2]:m[3]]), program: string(prefix[m[4]:m[5]])}
	}
	from.Host, from.Program = s.writer.host, s.writer.program
	return from
}
