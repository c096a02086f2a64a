package cli

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/rules"
)

// among adds the logged obituaries to those that were judged from evidence. Of two obituaries of one disruption,
// a closed one that was logged stays, unless the evidence shows what its writer missed.
func (l logged) among(judged []rules.Obituary) []rules.Obituary {
	if len(l) == 0 {
		return judged
	}
	twins := l.twinsOf(judged)
	outdated := map[*rules.Obituary]bool{}
	all := judged[:0]
	for i, o := range judged {
		twin := soleTwin(twins[i], &o)
		if twin != nil && twin.Closed && !fillsGapsOf(twin, &o) {
			continue
		}
		if twin != nil {
			outdated[twin] = true
			o.Cluster = cmp.Or(o.Cluster, twin.Cluster)
		}
		all = append(all, o)
	}
	for _, ofTrace := range l {
		for _, o := range ofTrace {
			if !outdated[o] {
				all = append(all, *o)
			}
		}
	}
	slices.SortFunc(all, oldestFirst)
	return all
}

// fillsGapsOf reports whether a recording shows the whole of a disruption that the logged obituary has a gap in.
func fillsGapsOf(logged, judged *rules.Obituary) bool {
	isWhole := judged.Coverage.Watched && judged.Coverage.Pods && !judged.HasGap() && !judged.End.IsZero()
	return isWhole && logged.HasGap()
}

// soleTwin picks the logged obituary that is of the judged disruption. If those of two clusters fit, neither is shown to.
func soleTwin(twins []*rules.Obituary, judged *rules.Obituary) *rules.Obituary {
	otherTrace := func(o *rules.Obituary) bool { return o.TraceID != judged.TraceID }
	sameTrace := slices.DeleteFunc(slices.Clone(twins), otherTrace)
	if len(sameTrace) > 0 {
		twins = sameTrace
	}
	if len(twins) == 0 || slices.ContainsFunc(twins, func(o *rules.Obituary) bool { return o.Cluster != twins[0].Cluster }) {
		return nil
	}
	distance := func(o *rules.Obituary) time.Duration { return o.Start.Sub(judged.Start).Abs() }
	return slices.MinFunc(twins, func(a, b *rules.Obituary) int {
		return cmp.Or(cmp.Compare(distance(a), distance(b)), cmp.Compare(a.TraceID, b.TraceID))
	})
}

// dated is an obituary with the time that it covers.
type dated struct {
	*rules.Obituary
	from, to time.Time
	// index is its place among the judged ones, or -1 if it was logged.
	index int
}

// twinsOf returns, for each judged obituary, the logged ones that can be of its disruption. It also goes by name and
// time, since a log alone gives another trace ID.
func (l logged) twinsOf(judged []rules.Obituary) [][]*rules.Obituary {
	twins := make([][]*rules.Obituary, len(judged))
	byName := map[string][]dated{}
	for _, ofTrace := range l {
		for _, o := range ofTrace {
			from, to := extentOf(o)
			byName[o.Name()] = append(byName[o.Name()], dated{o, from, to, -1})
		}
	}
	for i := range judged {
		o := &judged[i]
		byName[o.Name()] = append(byName[o.Name()], dated{o, o.Start, cmp.Or(o.End, o.AsOf), i})
		for _, twin := range l[o.TraceID] {
			if agree(twin.Cluster, o.Cluster) {
				twins[i] = append(twins[i], twin)
			}
		}
	}
	for _, namesakes := range byName {
		eachOverlap(namesakes, func(logged, judged dated) {
			if canBeOneMachine(logged.Obituary, judged.Obituary) {
				twins[judged.index] = append(twins[judged.index], logged.Obituary)
			}
		})
	}
	return twins
}

// eachOverlap meets each pair once, in order of time, so that a name that is reused often costs no more than sorting.
func eachOverlap(all []dated, meet func(logged, judged dated)) {
	slices.SortFunc(all, func(a, b dated) int { return a.from.Compare(b.from) })
	var openLogged, openJudged []dated
	for _, next := range all {
		isOver := func(d dated) bool { return d.to.Before(next.from) }
		if next.index < 0 {
			openLogged = append(openLogged, next)
			openJudged = slices.DeleteFunc(openJudged, isOver)
			for _, judged := range openJudged {
				meet(next, judged)
			}
			continue
		}
		openJudged = append(openJudged, next)
		openLogged = slices.DeleteFunc(openLogged, isOver)
		for _, logged := range openLogged {
			meet(logged, next)
		}
	}
}

func canBeOneMachine(a, b *rules.Obituary) bool {
	return agree(a.Cluster, b.Cluster) && agree(a.NodeUID, b.NodeUID) && agree(a.Claim, b.Claim) && agree(a.ClaimUID, b.ClaimUID)
}

// agree is false only if both are known, and differ.
func agree(a, b string) bool { return a == "" || b == "" || a == b }
