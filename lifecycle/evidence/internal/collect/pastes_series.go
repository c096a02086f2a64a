package collect

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// exactAges are those that kubectl prints to the second.
const exactAges = 10 * time.Minute

// series is pastes that show some of the same Events, which tells how far apart they were printed.
type series struct {
	pastes []*Paste
	// lead is how long after the first paste each was printed.
	lead map[*Paste]time.Duration
}

type eventKey struct{ kind, name, reason, message string }

// sighting is an Event in a series, with its age when the first paste was printed.
type sighting struct {
	in  *series
	age time.Duration
}

// seriesOf takes the longest pastes first, since a table of all Events is what joins the descriptions.
func seriesOf(pastes []*Paste) (all []*series) {
	pastes = slices.Clone(pastes)
	slices.SortStableFunc(pastes, func(a, b *Paste) int { return cmp.Compare(len(b.events), len(a.events)) })
	seen := map[eventKey]sighting{}
	for _, p := range pastes {
		unique := p.uniqueEvents()
		s, lead := p.findIn(seen, unique)
		if s == nil {
			s = &series{lead: map[*Paste]time.Duration{}}
			all = append(all, s)
		}
		s.pastes, s.lead[p] = append(s.pastes, p), lead
		for key, a := range unique {
			known, found := seen[key]
			switch off := known.age + lead - a.last; {
			case !found:
				seen[key] = sighting{s, a.last - lead}
			case known.in == s && off.Abs() <= precisionOf(a.last): // or it would read as having happened twice
				a.age(p, off)
			}
		}
	}
	return all
}

func precisionOf(age time.Duration) time.Duration {
	if age < exactAges {
		return lifecycle.Tolerance
	}
	return time.Minute + lifecycle.Tolerance
}

func (a *agedEvent) key() eventKey {
	return eventKey{a.event.InvolvedObject.Kind, a.event.InvolvedObject.Name, a.event.Reason, a.event.Message}
}

// age makes the Event older by that much.
func (a *agedEvent) age(p *Paste, by time.Duration) {
	a.first, a.last = a.first+by, a.last+by
	a.says, _ = kube.Translator{Disruptors: p.file.Translator.Disruptors}.Translate(a.at(lifecycle.Undated)) // it has been translated once
}

// uniqueEvents leaves out what the paste has several times, or without its object's name.
func (p *Paste) uniqueEvents() map[eventKey]*agedEvent {
	count, unique := map[eventKey]int{}, map[eventKey]*agedEvent{}
	for i := range p.events {
		a := &p.events[i]
		count[a.key()]++
		unique[a.key()] = a
		if count[a.key()] > 1 || a.key().name == Unnamed {
			delete(unique, a.key())
		}
	}
	return unique
}

// findIn goes by the median, since an Event that was repeated between two pastes is younger in the later one.
func (p *Paste) findIn(seen map[eventKey]sighting, unique map[eventKey]*agedEvent) (s *series, lead time.Duration) {
	var exact, rough []time.Duration
	for i := range p.events {
		a := &p.events[i]
		known, found := seen[a.key()]
		if !found || unique[a.key()] == nil || s != nil && known.in != s || !happensOnce(&a.says) {
			continue
		}
		s, rough = known.in, append(rough, a.last-known.age)
		if max(a.last, known.age) < exactAges {
			exact = append(exact, a.last-known.age)
		}
	}
	if len(exact) == 0 {
		exact = rough
	}
	if len(exact) == 0 {
		return nil, 0
	}
	slices.Sort(exact)
	return s, exact[len(exact)/2].Round(time.Second)
}

// happensOnce is false for the Events that are sent again for as long as a wait lasts.
func happensOnce(o *lifecycle.Observation) bool {
	return o.Complaint == nil && !slices.ContainsFunc(o.Facts, func(f lifecycle.Fact) bool { return isRepeated(f.Kind) })
}

func isRepeated(kind lifecycle.FactKind) bool {
	return kind == lifecycle.Draining || kind == lifecycle.NodePresent || kind == lifecycle.VolumesAwaited || kind == lifecycle.Deadline
}

// date returns when the first paste was printed, or zero. It takes the surest way that any of the pastes offers.
func (s *series) date() (first time.Time, how string) {
	for _, way := range []struct {
		of  func(*Paste) time.Time
		how string
	}{
		{func(p *Paste) time.Time { return p.Printed }, "they are counted back from the last renewal of a node's Lease"},
		{(*Paste).dateByMilestone, "they are placed by a step that also has a date, and are only as exact as kubectl prints them"},
		{func(p *Paste) time.Time { return p.Heard }, "they are counted back from a node's last heartbeat, and can be 5 minutes early"},
	} {
		for _, p := range s.pastes {
			if printed := way.of(p); !printed.IsZero() {
				first = lifecycle.Latest(first, printed.Add(-s.lead[p]))
			}
		}
		if !first.IsZero() {
			return first, way.how
		}
	}
	return time.Time{}, ""
}

// countFromLast makes all ages count back from when the last paste was printed.
func (s *series) countFromLast() {
	var last time.Duration
	for _, lead := range s.lead {
		last = max(last, lead)
	}
	for p, lead := range s.lead {
		for i := range p.events {
			p.events[i].age(p, last-lead)
		}
	}
}
