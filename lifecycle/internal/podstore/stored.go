package podstore

import (
	"time"
	"unique"

	"github.com/nodeobit/nodeobit/internal/tight"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
	"github.com/nodeobit/nodeobit/lifecycle/podkey"
)

// storedPod is a [lifecycle.Pod] in 56 bytes with no pointer. Siblings share their family, and the few pods that have more to
// them keep it apart.
type storedPod struct {
	tail   podkey.Tail
	family tight.Ref[family]
	// rest is zero for a pod that just runs under a watch.
	rest                      tight.Ref[storedRest]
	created, readySince, seen period.Millis
}

// family is what the pods of one controller share.
type family struct {
	stem                     podkey.Stem
	namespace, owner, labels string
	manner                   unique.Handle[manner]
}

// manner is what most families share: a profile without its names.
type manner struct {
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

// parts has what the stored pods refer to. A pod that is dropped must be released.
type parts struct {
	families tight.Table[family]
	rests    tight.Table[storedRest]
}

// pack replaces the pod's former state, which is the zero one for a new pod.
func (all *parts) pack(p *lifecycle.Pod, former storedPod) storedPod {
	stem, tail := podkey.Split(p.Name, p.UID)
	stem, oddUID := stem.CutUID()
	s := storedPod{
		tail: tail, family: all.packFamily(stem, p, former.family),
		created: period.ToMillis(p.Created), readySince: period.ToMillis(p.ReadySince), seen: period.ToMillis(p.Seen),
	}
	rest := *all.restOf(&former)
	rest = storedRest{period.ToMillis(p.AliveUntil), packFate(p.Fate, rest.fate), packLines(p.Lines, rest.lines), oddUID}
	if rest == (storedRest{aliveUntil: s.seen}) {
		all.rests.Drop(former.rest)
	} else {
		s.rest = all.rests.Replace(former.rest, rest)
	}
	return s
}

func (all *parts) packFamily(stem podkey.Stem, p *lifecycle.Pod, former tight.Ref[family]) tight.Ref[family] {
	f, m := family{stem: stem, namespace: p.Namespace, owner: p.Owner, labels: p.Labels}, manner{p.Profile, p.Phase, p.Watched}
	m.Namespace, m.Owner, m.Labels = "", "", ""
	if former != 0 {
		f.manner = all.families.At(former).manner
	}
	f.manner = remake(f.manner, m)
	return all.families.Replace(former, f)
}

func (all *parts) release(s *storedPod) {
	all.families.Drop(s.family)
	all.rests.Drop(s.rest)
}

// drop releases and deletes the unwanted pods.
func (all *parts) drop(pods []storedPod, isUnwanted func(*storedPod) bool) []storedPod {
	kept := pods[:0]
	for i := range pods {
		if isUnwanted(&pods[i]) {
			all.release(&pods[i])
		} else {
			kept = append(kept, pods[i])
		}
	}
	return kept
}

// remake spares the search for a value that the handle has already.
func remake[T comparable](former unique.Handle[T], value T) unique.Handle[T] {
	if former != (unique.Handle[T]{}) && former.Value() == value {
		return former
	}
	return unique.Make(value)
}

func (all *parts) unpack(s *storedPod, node string) lifecycle.Pod {
	f := all.families.At(s.family)
	m := f.manner.Value()
	p := lifecycle.Pod{
		Node: node, Profile: m.Profile, Phase: m.phase, Watched: m.watched,
		Created: s.created.Time(), ReadySince: s.readySince.Time(), Seen: s.seen.Time(), AliveUntil: s.seen.Time(),
	}
	p.Namespace, p.Owner, p.Labels = f.namespace, f.owner, f.labels
	p.Name, p.UID = all.idOf(s).nameAndUID()
	if s.rest != 0 {
		rest := all.rests.At(s.rest)
		p.AliveUntil, p.Fate, p.Lines = rest.aliveUntil.Time(), rest.fate.unpack(), rest.lines.unpack()
	}
	return p
}

var noRest storedRest

func (all *parts) restOf(s *storedPod) *storedRest {
	if s.rest == 0 {
		return &noRest
	}
	return all.rests.At(s.rest)
}

func (all *parts) isRemoved(s *storedPod) bool { return all.restOf(s).fate.isRemoved() }
func (all *parts) isWatched(s *storedPod) bool {
	return all.families.At(s.family).manner.Value().watched
}

func (all *parts) workloadOf(s *storedPod) lifecycle.Workload {
	f := all.families.At(s.family)
	return lifecycle.Workload{Namespace: f.namespace, Kind: f.manner.Value().OwnerKind, Name: f.owner}
}

func (all *parts) isObsolete(s *storedPod, before time.Time) bool {
	if !all.isRemoved(s) && all.isWatched(s) {
		return false
	}
	rest := all.restOf(s)
	fate := rest.fate.unpack()
	return lifecycle.Latest(max(s.seen, s.created, rest.aliveUntil).Time(), fate.Began(), fate.Gone).Before(before)
}

type podID struct {
	tail      podkey.Tail
	stem      podkey.Stem
	namespace string
}

func idOf(p *lifecycle.Pod) podID {
	stem, tail := podkey.Split(p.Name, p.UID)
	return podID{tail, stem, p.Namespace}
}

func (all *parts) idOf(s *storedPod) podID {
	f := all.families.At(s.family)
	return podID{s.tail, f.stem.WithUID(all.restOf(s).oddUID), f.namespace}
}

func (id podID) nameAndUID() (name, uid string) { return id.stem.Join(id.tail) }
func (id podID) podName() podName               { return podName{id.namespace, id.stem.Name(id.tail)} }
