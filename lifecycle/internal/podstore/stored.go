package podstore

import (
	"time"
	"unique"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
	"github.com/nodeobit/nodeobit/lifecycle/podkey"
)

// storedPod is a [lifecycle.Pod] in 64 bytes: siblings share their profile, and the few pods that have more to them keep it apart.
type storedPod struct {
	tail                      podkey.Tail
	shared                    unique.Handle[sharedState]
	created, readySince, seen period.Millis
	// rest is nil for a pod that just runs under a watch.
	rest *storedRest
}

type sharedState struct {
	stem podkey.Stem
	lifecycle.Profile
	phase   lifecycle.Phase
	watched bool
}

type storedRest struct {
	aliveUntil period.Millis
	fate       storedFate
	lines      *storedLines
	// oddUID is a UID that is no UUID, as in a file where they were replaced.
	oddUID string
}

// pack takes over the parts of the pod's former state that have not changed. That is the zero one for a new pod.
func pack(p *lifecycle.Pod, former storedPod) storedPod {
	stem, tail := podkey.Split(p.Name, p.UID)
	stem, oddUID := stem.CutUID()
	s := storedPod{
		tail: tail, shared: remake(former.shared, sharedState{stem, p.Profile, p.Phase, p.Watched}),
		created: period.ToMillis(p.Created), readySince: period.ToMillis(p.ReadySince), seen: period.ToMillis(p.Seen),
	}
	var rest storedRest
	if former.rest != nil {
		rest = *former.rest
	}
	rest = storedRest{period.ToMillis(p.AliveUntil), packFate(p.Fate, rest.fate), packLines(p.Lines, rest.lines), oddUID}
	if rest != (storedRest{aliveUntil: s.seen}) {
		s.rest = new(rest)
	}
	return s
}

// remake spares the search for a value that the handle has already.
func remake[T comparable](former unique.Handle[T], value T) unique.Handle[T] {
	if former != (unique.Handle[T]{}) && former.Value() == value {
		return former
	}
	return unique.Make(value)
}

func (s *storedPod) unpack(node string) lifecycle.Pod {
	shared := s.shared.Value()
	p := lifecycle.Pod{
		Node: node, Profile: shared.Profile, Phase: shared.phase, Watched: shared.watched,
		Created: s.created.Time(), ReadySince: s.readySince.Time(), Seen: s.seen.Time(), AliveUntil: s.seen.Time(),
	}
	p.Name, p.UID = s.nameAndUID()
	if s.rest != nil {
		p.AliveUntil, p.Fate = s.rest.aliveUntil.Time(), s.rest.fate.unpack()
		p.Lines = s.rest.lines.unpack()
	}
	return p
}

func (s *storedPod) stem() podkey.Stem {
	if s.rest == nil {
		return s.shared.Value().stem
	}
	return s.shared.Value().stem.WithUID(s.rest.oddUID)
}

func (s *storedPod) nameAndUID() (name, uid string) { return s.stem().Join(s.tail) }

func (s *storedPod) removed() bool { return s.rest != nil && s.rest.fate.isRemoved() }

type podID struct {
	tail      podkey.Tail
	stem      podkey.Stem
	namespace string
}

func idOf(p *lifecycle.Pod) podID {
	stem, tail := podkey.Split(p.Name, p.UID)
	return podID{tail, stem, p.Namespace}
}

func (s *storedPod) podID() podID { return podID{s.tail, s.stem(), s.shared.Value().Namespace} }

func (s *storedPod) obsolete(before time.Time) bool {
	if !s.removed() && s.shared.Value().watched {
		return false
	}
	last := max(s.seen, s.created).Time()
	if s.rest != nil {
		fate := s.rest.fate.unpack()
		last = lifecycle.Latest(last, s.rest.aliveUntil.Time(), fate.Began(), fate.Gone)
	}
	return last.Before(before)
}
