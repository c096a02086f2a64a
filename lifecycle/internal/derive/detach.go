package derive

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nodeobit/nodeobit/lifecycle"
)

func addDetach(d *draft) { d.Detach, d.Volumes = detachOf(d.Disruption, d.life.in.Volumes) }

// detachOf finds Karpenter's wait for volumes. Before 1.6 only the attachments themselves show it.
func detachOf(d *lifecycle.Disruption, attachments []Attachment) (lifecycle.Wait, []lifecycle.Volume) {
	awaited := d.Facts.All(lifecycle.VolumesAwaited)
	if len(awaited) == 0 && (!d.Drain.Finished || !d.DrainedByKarpenter() || d.RebootsInPlace()) {
		return lifecycle.Wait{}, nil
	}
	w := lifecycle.Wait{Start: awaited.First(lifecycle.VolumesAwaited).At, BlockedUntil: d.Facts.LastUntil(lifecycle.VolumesAwaited)}
	if d.Drain.Finished {
		w.Start = lifecycle.Earliest(w.Start, d.Drain.End)
	}
	detached := d.Facts.First(lifecycle.VolumesDetached)
	w.End, w.Finished = lifecycle.Earliest(detached.At, d.DrainCut()), d.Facts.Has(lifecycle.VolumesDetached, lifecycle.TerminateCalled)
	var volumes []lifecycle.Volume
	for _, v := range attachments {
		until := cmp.Or(v.Gone, d.AsOf)
		isNamesakes := !d.Superseded.IsZero() && v.FirstSeen.After(d.Superseded)
		if until.After(w.Start) && !isNamesakes {
			volumes, w.BlockedUntil = append(volumes, v.Volume), lifecycle.Latest(w.BlockedUntil, until)
		}
	}
	// The condition that ends the wait overwrites the one that told of it.
	stamped := d.Facts.Has(lifecycle.DrainFinished) && detached.At.Sub(w.Start) > lifecycle.Tolerance
	switch {
	case stamped, len(awaited) > 0 && detached.Kind != "":
		w.BlockedUntil = detached.At
	case len(awaited) == 0 && (len(volumes) == 0 || !w.End.IsZero() && w.End.Sub(w.Start) < lifecycle.Tolerance):
		return lifecycle.Wait{}, nil
	case w.End.IsZero() && slices.ContainsFunc(awaited, stillSaysSo):
		w.BlockedUntil = d.AsOf
	}
	if !w.End.IsZero() {
		w.End = lifecycle.Latest(w.End, w.Start)
		w.BlockedUntil = lifecycle.Earliest(lifecycle.Latest(w.BlockedUntil, w.Start), w.End)
	}
	return w, withNamed(volumes, awaited)
}

func withNamed(volumes []lifecycle.Volume, awaited lifecycle.Facts) []lifecycle.Volume {
	for _, f := range awaited {
		for name := range strings.SplitSeq(f.Detail, ",") {
			name = strings.TrimSpace(name)
			if name != "" && !slices.ContainsFunc(volumes, func(v lifecycle.Volume) bool { return v.Name == name }) {
				volumes = append(volumes, lifecycle.Volume{Name: name})
			}
		}
	}
	slices.SortFunc(volumes, func(a, b lifecycle.Volume) int { return cmp.Compare(a.Name, b.Name) })
	return volumes
}
