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

// behind adds what a prefix says.
func (o Origin) behind(prefix []byte) Origin {
	o.Stamp = stamp.Last(prefix).Within(o.Stamp)
	if bytes.Contains(prefix, []byte(": ")) {
		if m := journalPrefix.FindSubmatch(prefix); m != nil {
			o.Host, o.Program = string(m[1]), string(m[2])
		}
	}
	return o
}
