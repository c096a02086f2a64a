package evidence

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/collect"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/format"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/frame"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// ErrNothingUsable means that a file has no evidence in any format that is read.
var ErrNothingUsable = errors.New("nothing usable")

// StrayGap is how far after the rest of its file a lone line must lie to be taken for a mistake.
const StrayGap = collect.StrayAfter

// Skipped counts what could not be used for one reason.
type Skipped = skip.Skipped

// Formats names what is read, in words for a user.
func Formats() []string { return format.Names() }

// Reader reads files into Observe. Set its fields, call Read for each file, and then Finish.
type Reader struct {
	Translator kube.Translator
	Observe    func(lifecycle.Observation)
	// Obituary, if set, is lent the JSON of each one that nodeobit logged or stored, and returns its time.
	Obituary func([]byte) (time.Time, error)
	// Sketch, if set, is given what nodeobit's own Events and log lines say of a disruption whose obituary may be missing.
	Sketch func(lifecycle.Disruption)
	// Year and Zone, if set, complete the times that are written without them.
	Year int
	Zone *time.Location
	// Today gives a kubelet log its year when neither Year nor any evidence does, and tells which times are yet to come.
	Today time.Time

	// Archived has the name of each file that was read from an archive.
	Archived []string

	collected *collect.Evidence
}

// Read reads one file, or each file of an archive. It returns what it could not use, also beside [ErrNothingUsable].
// Content that is also an [io.ReaderAt] with a Size lets a zip file be of any size.
func (r *Reader) Read(name string, content io.Reader) ([]Skipped, error) {
	all := archive{name: name}
	err := frame.Unpack(content, func(part frame.Part) error {
		partName := name
		if part.Path != "" {
			partName += "/" + part.Path
			r.Archived = append(r.Archived, partName)
		}
		skipped, usable, err := r.readPart(partName, part)
		if err != nil && part.Path != "" {
			return fmt.Errorf("%s: %w", part.Path, err)
		}
		all.add(part, skipped, usable)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return all.result()
}

func (r *Reader) readPart(name string, part frame.Part) (skipped skip.List, usable bool, err error) {
	file := r.evidence().Open(name)
	if part.Fault != nil {
		file.Skip(part.Fault, 1, nil)
	} else if err := frame.Scan(part.Text, format.For(file), file); err != nil {
		return nil, false, err
	}
	skipped, usable = file.Close()
	return skipped, usable, nil
}

// Finish observes what only all files together can date or name. It returns a sentence for each
// thing that it had to assume, and what it could not use after all.
func (r *Reader) Finish() (notes []string, skipped []Skipped) {
	notes, skipped = r.evidence().Finish()
	r.Observe, r.collected.Observe = nil, nil // a reader that is kept for Now must not keep all that was observed
	return notes, skipped
}

// Now is the latest time in the evidence, once it is finished. A single entry, or a tiny file that tells
// of no node, counts only if it is no more than that distance after the rest.
func (r *Reader) Now(distance time.Duration) time.Time { return r.evidence().Now(distance) }

// Blindness says why finding no disruption would not show that there was none. It is empty if it would.
func (r *Reader) Blindness() string { return r.evidence().Blindness() }

func (r *Reader) evidence() *collect.Evidence {
	if r.collected == nil {
		r.collected = &collect.Evidence{Settings: collect.Settings{
			Translator: r.Translator, Observe: r.Observe, Obituary: r.Obituary, Sketch: r.Sketch,
			Year: r.Year, Zone: r.Zone, Today: r.Today,
		}}
	}
	return r.collected
}
