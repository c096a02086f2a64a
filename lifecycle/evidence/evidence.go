// Package evidence reads the files that people have into observations. It goes by content, never by name.
//
//	bytes ─> text ─> lines ─┬─> JSON records ─> shapes ─┬─> observations
//	gzip,    window         ├─> YAML, tables ─────^     │
//	UTF-16                  └─> klog, console ──────────┘
//
// A wrapper, be it a prefix, an envelope or a table's cell, hands its content back to the start.
package evidence

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/nodeobit/nodeobit/internal/parallel"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// ErrNothingUsable means that a file holds no evidence in any format that is read.
var ErrNothingUsable = errors.New("nothing usable")

// Reader reads files into Observe. Call Read for each file, and then Finish.
type Reader struct {
	Translator kube.Translator
	Observe    func(lifecycle.Observation)
	// Obituary, if set, is lent the JSON of each one that nodeobit logged or stored, and returns its time.
	Obituary func([]byte) (time.Time, error)
	// Year and Zone, if set, complete the times that are written without them.
	Year int
	Zone *time.Location
	// Today gives a kubelet log its year when neither Year nor any evidence does, and tells which times are yet to come.
	Today time.Time

	files    []*file
	names    names
	dumps    dumps
	kubelets []*kubelet
	// latest is what a kubelet's lines are near to, if nothing better dates them.
	latest time.Time
	notes  []string
	noted  map[string]bool
}

// Read reads one file, and returns what it could not use, also beside [ErrNothingUsable].
func (r *Reader) Read(name string, content io.Reader) ([]Skipped, error) {
	f := &file{Reader: r, name: name}
	text, err := asText(content)
	if err != nil {
		f.skip(err, origin{line: 1}, nil)
		return f.skipped, fmt.Errorf("%s: %w: %w", name, ErrNothingUsable, err)
	}
	ahead := parallel.ReadAhead(text)
	defer ahead.Close()
	w := newWindow(ahead)
	f.scan(w, origin{})
	f.skipOtherPrograms()
	switch {
	case errors.Is(w.err, io.ErrUnexpectedEOF):
		f.skip(errCutArchive, origin{line: w.line}, nil)
	case errors.Is(w.err, errAfterArchive):
		f.skip(errAfterArchive, origin{line: w.line}, nil)
	case !errors.Is(w.err, io.EOF):
		return nil, fmt.Errorf("%s: line %d: %w", name, w.line, w.err)
	}
	if !f.usable {
		return f.skipped, f.nothingUsable()
	}
	skipped := f.skipped
	f.skipped, f.scanning = nil, scanning{}
	r.files = append(r.files, f)
	return skipped, nil
}

// Finish observes what only all files together can date or name. It returns a sentence for each
// thing that it had to assume, and what it could not use after all.
func (r *Reader) Finish() (notes []string, skipped []Skipped) {
	r.settleTimes()
	r.finishDumps()
	r.latest = r.Now(StrayGap)
	for _, k := range r.kubelets {
		r.finishKubelet(k)
	}
	r.kubelets = nil
	r.settleTimes()
	r.finishNames()
	for _, f := range r.files {
		f.flushClock()
		skipped = append(skipped, f.skipped...)
	}
	return r.notes, skipped
}

func (r *Reader) note(format string, args ...any) {
	note := fmt.Sprintf(format, args...)
	if r.noted[note] {
		return
	}
	if r.noted == nil {
		r.noted = map[string]bool{}
	}
	r.noted[note] = true
	r.notes = append(r.notes, note)
}

// file is the state of reading one file.
type file struct {
	*Reader
	name      string
	usable    bool
	skipped   []Skipped
	clock     clock
	processes map[process]*kubelet
	scanning
}

// scanning is the part of a file's state that is dropped at its end.
type scanning struct {
	// objects has the objects outside lists: one that comes again makes the dump a stream.
	objects map[objectKey]struct{}
	// others counts the klog lines of each process that may not be a kubelet.
	others map[process]*Skipped
	// timeFault is why the current record's time was refused.
	timeFault error
	table     *table
	plain     plainState
	// members is reused by every JSON record, one for each level of wrapping.
	members [maxWrappers + 1]record
}

// origin is where a piece of text was found, and what its wrappers said of it.
type origin struct {
	line int
	// wrappers counts those around the text, and wrapped is the sum of their sizes.
	wrappers, wrapped int
	stamp             stamp
	// host and program wrote the line, according to the journal or a log shipper.
	host, program string
	// listed is true for an item of a Kubernetes list. kind and apiVersion are what the list says of its items.
	listed           bool
	kind, apiVersion string
}

func (f *file) source(from origin) lifecycle.Source {
	return lifecycle.Source{Kind: lifecycle.FromLog, File: f.name, Line: from.line}
}
