package tracker

import (
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/derive"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// files knows where each file's evidence ends, and which machines it tells of. It is empty under a live watch.
type files struct {
	byName map[string]*file
	// ofNodes and ofClaims have the files that tell of a Node or a NodeClaim.
	ofNodes, ofClaims map[string][]mention
	// watched is the time that recordings cover. Series joins those that follow one another within longestBreak.
	watched, series period.Set
	lists           []completeList
}

// longestBreak is the longest time between two recordings over which a node is still followed.
const longestBreak = 15 * time.Minute

type file struct {
	end time.Time
	// recorded is from its first watch event to its last.
	recorded period.Period
}

type mention struct {
	*file
	// first and last are when it tells of the machine, in Unix microseconds.
	first, last int64
}

func (all *files) note(o *lifecycle.Observation) {
	if all.byName == nil {
		all.byName, all.ofNodes, all.ofClaims = map[string]*file{}, map[string][]mention{}, map[string][]mention{}
	}
	f := all.byName[o.Source.File]
	if f == nil {
		f = &file{}
		all.byName[o.Source.File] = f
	}
	f.end = lifecycle.Latest(f.end, o.Seen)
	if o.Source.Watched {
		f.recorded = f.recorded.With(period.Of(o.Seen, o.Seen))
		all.watched.Add(f.recorded, period.LongestLag)
		all.series.Add(f.recorded, longestBreak)
	}
	switch {
	case o.List != nil:
		all.lists = append(all.lists, completeList{o.List.Of, period.Of(o.List.Began, o.Seen)})
	case o.About.Name() != "":
		all.mention(o.About.Machine(), f, o.Seen)
	case o.Volume != nil:
		all.mention(lifecycle.Machine{Node: o.Volume.Node}, f, o.Seen)
	case o.Pod != nil && o.Pod.Node != "":
		all.mention(lifecycle.Machine{Node: o.Pod.Node}, f, o.Seen)
	}
}

func (all *files) mentions(m lifecycle.Machine) (byName map[string][]mention, name string) {
	if m.Node != "" {
		return all.ofNodes, m.Node
	}
	return all.ofClaims, m.Claim
}

func (all *files) mention(m lifecycle.Machine, f *file, at time.Time) {
	byName, name := all.mentions(m)
	known := byName[name]
	if last := len(known) - 1; last >= 0 && known[last].file == f {
		known[last] = mentionOf(f, known[last].during().With(period.Of(at, at)))
		return
	}
	byName[name] = append(known, mentionOf(f, period.Of(at, at)))
}

func mentionOf(f *file, during period.Period) mention {
	return mention{f, during.From.UnixMicro(), during.Until.UnixMicro()}
}

func (m mention) during() period.Period {
	return period.Of(time.UnixMicro(m.first).UTC(), time.UnixMicro(m.last).UTC())
}

type completeList struct {
	of lifecycle.Object
	period.Period
}

func (all *files) mentionsOf(m lifecycle.Machine) (found []derive.Mention) {
	byName, name := all.mentions(m)
	for _, known := range byName[name] {
		series := all.series.Around(known.recorded.From)
		found = append(found, derive.Mention{During: known.during(), End: lifecycle.Latest(known.end, series.Until), Recorded: series})
	}
	return found
}
