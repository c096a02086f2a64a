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
	// mentions has the files that tell of a Node or a NodeClaim.
	mentions map[lifecycle.Machine][]mention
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
	// during is from the first time that it tells of the machine to the last.
	during period.Period
}

func (all *files) note(o *lifecycle.Observation) {
	if all.byName == nil {
		all.byName, all.mentions = map[string]*file{}, map[lifecycle.Machine][]mention{}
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

func (all *files) mention(m lifecycle.Machine, f *file, at time.Time) {
	known := all.mentions[m]
	if last := len(known) - 1; last >= 0 && known[last].file == f {
		known[last].during = known[last].during.With(period.Of(at, at))
		return
	}
	all.mentions[m] = append(known, mention{f, period.Of(at, at)})
}

type completeList struct {
	of lifecycle.Object
	period.Period
}

func (all *files) mentionsOf(m lifecycle.Machine) (found []derive.Mention) {
	for _, known := range all.mentions[m] {
		series := all.series.Around(known.recorded.From)
		found = append(found, derive.Mention{During: known.during, End: lifecycle.Latest(known.end, series.Until), Recorded: series})
	}
	return found
}
