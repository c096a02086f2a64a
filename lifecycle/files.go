package lifecycle

import (
	"slices"
	"time"
)

// files knows where each file's evidence ends, and which machines it tells of. It is empty under a live watch.
type files struct {
	byName map[string]*file
	// mentions has the files that tell of a Node or a NodeClaim.
	mentions map[Machine][]mention
	// watched is the time that recordings cover. Series joins those that follow one another within longestBreak.
	watched, series stretches
}

// longestBreak is the longest time between two recordings over which a node is still followed.
const longestBreak = 15 * time.Minute

type file struct {
	end time.Time
	// recorded is from its first watch event to its last.
	recorded stretch
}

type mention struct {
	*file
	// during is from the first time that it tells of the machine to the last.
	during stretch
}

func (all *files) note(o *Observation) {
	if all.byName == nil {
		all.byName, all.mentions = map[string]*file{}, map[Machine][]mention{}
	}
	f := all.byName[o.Source.File]
	if f == nil {
		f = &file{}
		all.byName[o.Source.File] = f
	}
	f.end = Latest(f.end, o.Seen)
	if o.Source.Watched {
		f.recorded = f.recorded.with(stretch{o.Seen, o.Seen})
		all.watched.add(f.recorded, longestLag)
		all.series.add(f.recorded, longestBreak)
	}
	switch {
	case o.About.Name() != "":
		all.mention(o.About.Machine(), f, o.Seen)
	case o.Volume != nil:
		all.mention(Machine{Node: o.Volume.Node}, f, o.Seen)
	case o.Pod != nil && o.Pod.Node != "":
		all.mention(Machine{Node: o.Pod.Node}, f, o.Seen)
	}
}

func (all *files) mention(m Machine, f *file, at time.Time) {
	known := all.mentions[m]
	if last := len(known) - 1; last >= 0 && known[last].file == f {
		known[last].during = known[last].during.with(stretch{at, at})
		return
	}
	all.mentions[m] = append(known, mention{f, stretch{at, at}})
}

// extent is how far the evidence about one life reaches.
type extent struct {
	// end is that of the last file that tells of it. Nothing is known to last beyond that.
	end time.Time
	// recorded is the time for which recordings show it.
	recorded stretch
}

// extentOf returns the zero extent if no file tells of the life.
func (all *files) extentOf(l *life) extent {
	var e extent
	for _, m := range slices.Concat(all.mentions[Machine{Node: l.Node}], all.mentions[Machine{Claim: l.Claim}]) {
		tooEarly := !l.isFirst && !m.during.until.IsZero() && m.during.until.Before(l.begin)
		tooLate := !l.superseded.IsZero() && m.during.from.After(l.superseded)
		if tooEarly || tooLate {
			continue
		}
		series := all.series.around(m.recorded.from)
		e.end, e.recorded = Latest(e.end, m.end, series.until), e.recorded.with(series)
	}
	return e
}

// watchedUntil is when a watch last showed the life, as of that time.
func (l *life) watchedUntil(now time.Time) time.Time {
	if until := l.extent.recorded.until; !until.IsZero() && now.Sub(until) > longestLag {
		return until
	}
	return now
}

// isWatched reports whether a watch ran for any of that time, if the evidence has one.
func (l *life) isWatched(during stretch) bool {
	return l.extent.end.IsZero() || l.extent.recorded.overlaps(during)
}

// joinRecordings tells the tracker what lies between the recordings of one cluster, whichever came first.
func (t *Tracker) joinRecordings() {
	for i := 1; i < len(t.files.watched); i++ {
		between := stretch{t.files.watched[i-1].until, t.files.watched[i].from}
		for _, of := range []Object{ObjectNode, ObjectClaim, ObjectPod, ObjectLease} {
			t.Unobserved(of, between.from, between.until)
		}
		// No pod counts as ready past the recording that shows it.
		t.podsListed(between.until, between.until)
	}
	if len(t.files.byName) == 1 {
		return
	}
	slices.SortFunc(t.fileLists, func(a, b completeList) int { return a.ended.Compare(b.ended) })
	for _, list := range t.fileLists {
		t.census(list.Census, list.ended)
	}
}

// completeList is a [Census] with the time at which it ended.
type completeList struct {
	Census
	ended time.Time
}
