package replicas

import (
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

const (
	// mostInSecond is how many lines are kept for one workload's changes of one second.
	mostInSecond = 8
	// oldNews is the age from which a change was before the recording, which only lists its result.
	oldNews = time.Minute
)

// lines has the places in a recording at which a workload's pods began or ceased to serve.
type lines map[second][]podLine

type second struct {
	lifecycle.Workload
	says lifecycle.Says
	unix int64
}

type podLine struct {
	lifecycle.Line
	pod uint64
}

func (all lines) observe(p *lifecycle.Pod) {
	if len(p.Lines) == 0 || !p.Watched {
		return
	}
	all.add(p, lifecycle.SaysServes, p.ReadySince)
	all.add(p, lifecycle.SaysDown, p.Unready)
	all.add(p, lifecycle.SaysDown, p.Finished)
	all.add(p, lifecycle.SaysDown, p.Gone)
}

func (all lines) add(p *lifecycle.Pod, says lifecycle.Says, at time.Time) {
	if at.IsZero() || p.Seen.Sub(at) > oldNews {
		return
	}
	key, line := second{p.Workload(), says, at.Unix()}, podLine{p.Lines[0], idOf(p)}
	known := all[key]
	switch i := slices.IndexFunc(known, func(l podLine) bool { return l.pod == line.pod }); {
	case i >= 0 && line.Compare(known[i].Line) < 0:
		known[i] = line
	case i < 0 && len(known) < mostInSecond:
		all[key] = append(known, line)
	}
}

// cite adds the lines that the impact's times come from.
func (all lines) cite(i *lifecycle.Impact) {
	if len(all) == 0 {
		return
	}
	add := func(says lifecycle.Says, at time.Time) {
		if source := all.nearest(i.Workload, says, at); source.File != "" {
			i.Lines = append(i.Lines, lifecycle.Line{Says: says, At: at, Source: source})
		}
	}
	for _, o := range i.Outages {
		add(lifecycle.SaysDown, o.Start)
		add(lifecycle.SaysServes, o.End)
	}
	add(lifecycle.SaysServes, i.End)
}

// nearest also looks a few seconds back, since a change that arrived in time is dated by its arrival and not by its stamp.
func (all lines) nearest(w lifecycle.Workload, says lifecycle.Says, at time.Time) lifecycle.Source {
	var found []podLine
	for unix := at.Add(-lifecycle.Tolerance - time.Second).Unix(); unix <= at.Unix(); unix++ {
		found = append(found, all[second{w, says, unix}]...)
	}
	if len(found) == 0 {
		return lifecycle.Source{}
	}
	return slices.MinFunc(found, func(a, b podLine) int {
		if byDistance := a.At.Sub(at).Abs() - b.At.Sub(at).Abs(); byDistance != 0 {
			return int(byDistance)
		}
		return a.Compare(b.Line)
	}).Source
}
