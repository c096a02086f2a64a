package lifecycle

import (
	"cmp"
	"slices"
	"strings"
)

// detachOf finds Karpenter's wait for volumes. Before 1.6 only the attachments themselves show it.
func detachOf(d *Disruption, attachments []Volume) (Wait, []Volume) {
	awaited := d.Facts.All(VolumesAwaited)
	if len(awaited) == 0 && (!d.Drain.Finished || !d.DrainedByKarpenter() || d.rebootsInPlace()) {
		return Wait{}, nil
	}
	w := Wait{Start: awaited.First(VolumesAwaited).At, HeldUntil: d.Facts.lastUntil(VolumesAwaited)}
	if d.Drain.Finished {
		w.Start = Earliest(w.Start, d.Drain.End)
	}
	detached := d.Facts.First(VolumesDetached)
	w.End, w.Finished = Earliest(detached.At, d.drainCut()), d.Facts.Has(VolumesDetached, TerminateCalled)
	var volumes []Volume
	for _, v := range attachments {
		if until := cmp.Or(v.Gone, d.AsOf); until.After(w.Start) {
			volumes, w.HeldUntil = append(volumes, v), Latest(w.HeldUntil, until)
		}
	}
	// The condition that ends the wait overwrites the one that told of it.
	stamped := d.Facts.Has(DrainFinished) && detached.At.Sub(w.Start) > Tolerance
	switch {
	case stamped, len(awaited) > 0 && detached.Kind != "":
		w.HeldUntil = detached.At
	case len(awaited) == 0 && (len(volumes) == 0 || !w.End.IsZero() && w.End.Sub(w.Start) < Tolerance):
		return Wait{}, nil
	case w.End.IsZero() && slices.ContainsFunc(awaited, stillSaysSo):
		w.HeldUntil = d.AsOf
	}
	if !w.End.IsZero() {
		w.End = Latest(w.End, w.Start)
		w.HeldUntil = Earliest(Latest(w.HeldUntil, w.Start), w.End)
	}
	return w, withNamed(volumes, awaited)
}

func withNamed(volumes []Volume, awaited Facts) []Volume {
	for _, f := range awaited {
		for name := range strings.SplitSeq(f.Detail, ",") {
			name = strings.TrimSpace(name)
			if name != "" && !slices.ContainsFunc(volumes, func(v Volume) bool { return v.Name == name }) {
				volumes = append(volumes, Volume{Name: name})
			}
		}
	}
	slices.SortFunc(volumes, func(a, b Volume) int { return cmp.Compare(a.Name, b.Name) })
	return volumes
}
