package podstore

import (
	"time"
	"unique"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// storedPod is a [lifecycle.Pod] in under a quarter of the memory: siblings share their profile, and the few
// pods that have a fate keep it apart.
type storedPod struct {
	// id is the name and then the UID. One string for both halves the objects that a garbage collection visits.
	id                                    string
	nameLength                            int
	shared                                unique.Handle[sharedState]
	created, readySince, seen, aliveUntil period.Millis
	fate                                  *storedFate
	lines                                 *lifecycle.Lines
}

type sharedState struct {
	lifecycle.Profile
	phase   lifecycle.Phase
	watched bool
}

func pack(p lifecycle.Pod) storedPod {
	s := storedPod{
		id: p.Name + p.UID, nameLength: len(p.Name), shared: unique.Make(sharedState{p.Profile, p.Phase, p.Watched}),
		created: period.ToMillis(p.Created), readySince: period.ToMillis(p.ReadySince), seen: period.ToMillis(p.Seen),
		aliveUntil: period.ToMillis(p.AliveUntil), fate: packFate(p.Fate),
	}
	if p.Lines != nil {
		s.lines = new(p.Lines)
	}
	return s
}

func (s *storedPod) unpack(node string) lifecycle.Pod {
	shared := s.shared.Value()
	p := lifecycle.Pod{
		Name: s.name(), UID: s.uid(), Node: node, Profile: shared.Profile, Phase: shared.phase, Watched: shared.watched,
		Created: s.created.Time(), ReadySince: s.readySince.Time(), Seen: s.seen.Time(), AliveUntil: s.aliveUntil.Time(),
		Fate: s.fate.unpack(),
	}
	if s.lines != nil {
		p.Lines = *s.lines
	}
	return p
}

func (s *storedPod) name() string { return s.id[:s.nameLength] }
func (s *storedPod) uid() string  { return s.id[s.nameLength:] }

func (s *storedPod) removed() bool { return s.fate != nil && s.fate.shape.Value().Removed }

type podID struct{ namespace, name, uid string }

func (s *storedPod) podID() podID { return podID{s.shared.Value().Namespace, s.name(), s.uid()} }

func (s *storedPod) obsolete(before time.Time) bool {
	if s.shared.Value().watched && !s.removed() {
		return false
	}
	fate := s.fate.unpack()
	return lifecycle.Latest(max(s.seen, s.aliveUntil, s.created).Time(), fate.Began(), fate.Gone).Before(before)
}
