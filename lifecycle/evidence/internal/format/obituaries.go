package format

import (
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/collect"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/frame"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
)

var errBrokenObituary = skip.Lost("an obituary that is cut off or damaged")

// obituaries reads nodeobit's log, and NodeDisruptions. An obituary is a verdict and no evidence, so it is handed on as it is.
type obituaries struct{ *collect.File }

func newObituaries(file *collect.File) frame.Format {
	return frame.Format{Entry: obituaries{file}.read}
}

func (f obituaries) read(entry frame.Entry, _ frame.Origin) error {
	obituary := entry.Get("obituary")
	if f.Obituary == nil || obituary == nil {
		return frame.ErrOtherFormat
	}
	closed, err := f.Obituary(obituary)
	if err != nil {
		return errBrokenObituary
	}
	f.Vouch(closed, func() {})
	return nil
}
