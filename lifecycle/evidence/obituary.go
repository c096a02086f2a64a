package evidence

var errBrokenObituary = lost("an obituary that is cut off or damaged")

// readOwnRecord reads a line of nodeobit's log, or a NodeDisruption. An obituary is a verdict and no
// evidence, so it is handed on as it is.
func (f *file) readOwnRecord(r record, _ origin) error {
	obituary := r.get("obituary")
	switch {
	case f.Obituary == nil:
		return errNoShape
	case obituary == nil && r.has("traceID") && r.has("step") && r.has("controller"): // progress, which the obituary repeats
		return nil
	case obituary == nil:
		return errNoShape
	}
	closed, err := f.Obituary(obituary)
	if err != nil {
		return errBrokenObituary
	}
	f.vouch(closed, func() {})
	return nil
}
