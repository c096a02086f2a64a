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
	lines      *lifecycle.Lines
}

func pack(p *lifecycle.Pod) storedPod {
	stem, tail := podkey.Split(p.Name, p.UID)
	s := storedPod{
		tail: tail, shared: unique.Make(sharedState{stem, p.Profile, p.Phase, p.Watched}),
		created: period.ToMillis(p.Created), readySince: period.ToMillis(p.ReadySince), seen: period.ToMillis(p.Seen),
	}
	rest := storedRest{aliveUntil: period.ToMillis(p.AliveUntil), fate: packFate(p.Fate)}
	if p.Lines != nil {
		rest.lines = new(p.Lines)
	}
	if rest != (storedRest{aliveUntil: s.seen}) {
		s.rest = new(rest)
	}
	return s
}

func (s *storedPod) unpack(node string) lifecycle.Pod {
	shared := s.shared.Value()
	p := lifecycle.Pod{
		Node: node, Profile: shared.Profile, Phase: shared.phase, Watched: shared.watched,
		Created: s.created.Time(), ReadySince: s.readySince.Time(), Seen: s.seen.Time(), AliveUntil: s.seen.Time(),
	}
	p.Name, p.UID = shared.stem.Join(s.tail)
	if s.rest != nil {
		p.AliveUntil, p.Fate = s.rest.aliveUntil.Time(), s.rest.fate.unpack()
		if s.rest.lines != nil {
			p.Lines = *s.rest.lines
		}
	}
	return p
}

func (s *storedPod) nameAndUID() (name, uid string) { return s.shared.Value().stem.Join(s.tail) }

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

func (s *storedPod) podID() podID {
	shared := s.shared.Value()
	return podID{s.tail, shared.stem, shared.Namespace}
}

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
