package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nodeobit/nodeobit/cmd/internal/filter"
	"github.com/nodeobit/nodeobit/cmd/internal/report"
	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/evidence"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

var formatsRead = "It reads these, plain or in gzip, tar or zip: " + strings.Join(evidence.Formats(), "; ") + "."

// input is the files that a command reads evidence from.
type input struct {
	year int
	zone string
	// logged, if it is not nil, takes the obituaries in the files.
	logged logged
	// unseen, if it is not nil, is shown all the evidence.
	unseen *filter.Unseen
	// isQuiet leaves what was skipped to the report.
	isQuiet bool

	// The rest is what reading found.
	listing listing
	// size is the listing's, for other goroutines.
	size    atomic.Int64
	skipped []omission
	reader  evidence.Reader
}

// omission is a part of the evidence that was not used.
type omission struct {
	sentence string
	// lost is true if no gate may pass without it.
	lost bool
	// telling counts its entries that speak of a disruption.
	telling int
}

func newInput(flags *pflag.FlagSet) *input {
	var in input
	flags.IntVar(&in.year, "log-year", 0,
		"the `year` in which the logs of kubelets and controllers end (default: from the other evidence)")
	flags.StringVar(&in.zone, "log-zone", "",
		"the `zone` of times without one, such as Asia/Kolkata or +05:30 (default: from the other evidence, or UTC)")
	return &in
}

func (in *input) read(cmd *cobra.Command, paths []string, translator kube.Translator, observe func(lifecycle.Observation)) error {
	zone, err := parseZone(in.zone)
	if err != nil {
		return err
	}
	if in.year != 0 && (in.year < 2000 || in.year > 2200) {
		return fmt.Errorf("--log-year: %d is not a year: write all four digits", in.year)
	}
	err = in.listing.add(paths)
	in.size.Store(in.listing.size)
	in.skip(cmd, in.listing.skipped...)
	if err != nil {
		return err
	}
	in.reader = evidence.Reader{Translator: translator, Observe: observe, Year: in.year, Zone: zone, Today: time.Now()}
	sketched := sketches{}
	if in.logged != nil {
		in.reader.Obituary, in.reader.Sketch = in.logged.add, sketched.add
	}
	if in.unseen != nil {
		in.reader.Translator.Inspect = in.unseen.Inspect
		in.reader.Observe = func(o lifecycle.Observation) {
			in.unseen.Observe(&o)
			observe(o)
		}
	}
	err = in.readFiles(cmd)
	in.listing.met = append(in.listing.met, in.reader.Archived...)
	if err != nil {
		return err
	}
	notes, skipped := in.reader.Finish()
	in.logged.addSketches(sketched)
	in.skip(cmd, omissionsOf(skipped)...)
	for _, note := range notes {
		warn(cmd.ErrOrStderr(), "%s", note)
	}
	return nil
}

func (in *input) readFiles(cmd *cobra.Command) error {
	meter := newProgress(cmd.ErrOrStderr(), in.listing.size)
	var unusable []omission
	for _, file := range in.listing.files {
		skipped, err := readFile(cmd, &in.reader, file.path, meter)
		meter.clear()
		switch {
		case err == nil:
			in.skip(cmd, omissionsOf(skipped)...)
		case errors.Is(err, evidence.ErrNothingUsable):
			unusable = append(unusable, nothingUsable(err, skipped))
		case file.inFolder && errors.As(err, new(openError)):
			unusable = append(unusable, unreadable(file.path, err))
		default:
			return err
		}
	}
	if len(unusable) == len(in.listing.files) {
		return fmt.Errorf("%s\n%s", strings.Join(sentencesOf(unusable), "\n"), formatsRead)
	}
	in.skip(cmd, unusable...)
	if len(unusable) > 0 {
		warn(cmd.ErrOrStderr(), "%s could not be used. %s", phrase.Count(len(unusable), "file"), formatsRead)
	}
	return nil
}

// skip says it now, and keeps it for the report.
func (in *input) skip(cmd *cobra.Command, all ...omission) {
	if in.skipped = append(in.skipped, all...); !in.isQuiet {
		warnOf(cmd, all)
	}
}

// failed tells what was left to a report that will not be written.
func (in *input) failed(cmd *cobra.Command, err error) error {
	if in.isQuiet {
		warnOf(cmd, in.skipped)
	}
	return err
}

func warnOf(cmd *cobra.Command, all []omission) {
	for _, o := range all {
		warn(cmd.ErrOrStderr(), "%s", o.sentence)
	}
}

// losses has a sentence for each part without which no gate may pass.
func (in *input) losses() []string {
	return sentencesOf(slices.DeleteFunc(slices.Clone(in.skipped), func(o omission) bool { return !o.lost }))
}

// limits says what the evidence cannot be trusted for.
func (in *input) limits() report.Limits {
	limits := report.Limits{Blindness: in.reader.Blindness()}
	for _, o := range in.skipped {
		limits.Unread += o.telling
	}
	return limits
}

func omissionsOf(skipped []evidence.Skipped) (all []omission) {
	for _, s := range skipped {
		all = append(all, omission{sentence: s.File + ": " + s.String(), lost: s.Lost, telling: s.Telling})
	}
	return all
}

func nothingUsable(err error, skipped []evidence.Skipped) omission {
	all := omission{sentence: err.Error()}
	for _, s := range skipped {
		all.lost, all.telling = all.lost || s.Lost, all.telling+s.Telling
	}
	return all
}

func sentencesOf(all []omission) (sentences []string) {
	for _, o := range all {
		sentences = append(sentences, o.sentence)
	}
	return sentences
}

func parseZone(name string) (*time.Location, error) {
	if name == "" {
		return nil, nil
	}
	for _, layout := range []string{"-07:00", "-0700", "-07"} {
		if t, err := time.Parse(layout, name); err == nil {
			_, offset := t.Zone()
			return time.FixedZone(name, offset), nil
		}
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("--log-zone: %q is no zone that this machine knows: use a name such as Asia/Kolkata, "+
			"or an offset such as +05:30", name)
	}
	return zone, nil
}

// openError means that nothing of a file was read.
type openError struct{ error }

func (e openError) Unwrap() error { return e.error }

func readFile(cmd *cobra.Command, reader *evidence.Reader, name string, meter *progress) ([]evidence.Skipped, error) {
	if name == "-" {
		return reader.Read(name, metered{cmd.Context(), cmd.InOrStdin(), meter})
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, openError{err}
	}
	defer file.Close()
	content := metered{cmd.Context(), file, meter}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		return reader.Read(name, meteredFile{content, file, info.Size()})
	}
	return reader.Read(name, content)
}

// meteredFile can also be read at any place, as a zip file must be.
type meteredFile struct {
	metered
	file *os.File
	size int64
}

func (m meteredFile) Size() int64 { return m.size }

func (m meteredFile) ReadAt(p []byte, offset int64) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.file.ReadAt(p, offset)
	m.meter.add(n, time.Now())
	return n, err
}
