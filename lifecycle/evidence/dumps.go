package evidence

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

type objectKey struct{ kind, namespace, name string }

func (k objectKey) compare(other objectKey) int {
	return cmp.Or(cmp.Compare(k.kind, other.kind), cmp.Compare(k.namespace, other.namespace), cmp.Compare(k.name, other.name))
}

// dumps has the newest dumped state of each object. A dump has no time of capture, so two states can
// bear the same time. Which is the newer must then follow from the states, and never from the files' order.
type dumps map[objectKey]*dumped

// dumped is one state of an object.
type dumped struct {
	file *file
	line int
	uid  types.UID
	// version is the resourceVersion, or 0. stamp is the object's own latest, and seen the time that it is given.
	version     uint64
	stamp, seen time.Time
	digest      uint64
	// held is the state itself, until no newer one can come. Pods are too many to hold.
	held *kube.Change
	// rival is a different state that is neither older nor newer.
	rival *dumped
}

func (f *file) dumpedOf(change kube.Change, from origin) *dumped {
	version, _ := strconv.ParseUint(change.Object.GetResourceVersion(), 10, 64) // a masked one decides nothing
	return &dumped{file: f, line: from.line, uid: change.Object.GetUID(), version: version, stamp: change.Seen, seen: change.Seen}
}

// digestOf sums up an object's content, without what only says how it was fetched.
func digestOf(object kube.Object) uint64 {
	version, fields, kind := object.GetResourceVersion(), object.GetManagedFields(), object.GetObjectKind().GroupVersionKind()
	object.SetResourceVersion("")
	object.SetManagedFields(nil)
	object.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	var content []byte // what was decoded can be encoded
	if message, ok := object.(interface{ Marshal() ([]byte, error) }); ok && kube.KindOf(object).Kind != "NodeClaim" {
		content, _ = message.Marshal()
	} else { // a NodeClaim's Marshal is only its metadata's
		content, _ = json.Marshal(object)
	}
	object.SetResourceVersion(version)
	object.SetManagedFields(fields)
	object.GetObjectKind().SetGroupVersionKind(kind)
	sum := fnv.New64a()
	_, _ = sum.Write(content)
	return sum.Sum64()
}

// compareVersions is 0 unless both have a resourceVersion, and are states of the very same object.
func (d *dumped) compareVersions(other *dumped) int {
	if other == nil || d.uid != other.uid || d.version == 0 || other.version == 0 {
		return 0
	}
	return cmp.Compare(d.version, other.version)
}

// addDumped observes the older of this state and the known one, and keeps the newer.
func (f *file) addDumped(key objectKey, change kube.Change, state *dumped) {
	if f.dumps == nil {
		f.dumps = dumps{}
	}
	state.digest, state.held = digestOf(change.Object), &change
	newer, older := state, f.dumps[key]
	if older != nil {
		newer, older = rank(state, older)
	}
	f.dumps[key] = newer
	_, isPod := change.Object.(*corev1.Pod)
	switch {
	case isPod:
		state.observePod(newer, older)
	case older == nil:
	case newer.rival == older && older.rival == nil:
		older.held = nil // both would read as a change, in an order that nothing shows
	default:
		newer.seen = lifecycle.Latest(newer.seen, older.seen)
		older.observe()
	}
}

// rank goes by the resourceVersions, and then by the stamps. If neither decides, it makes them rivals.
func rank(state, known *dumped) (newer, older *dumped) {
	order := cmp.Or(state.compareVersions(known), state.stamp.Compare(known.stamp))
	switch {
	case order < 0:
		return known, state
	case order > 0, state.digest == known.digest:
		if order == 0 {
			state.rival = known.rival
		}
		if state.file == known.file { // a loop that appends dumps: the object was still there
			state.seen = lifecycle.Latest(state.seen, state.file.clock.soFar())
		}
		return state, known
	case state.digest > known.digest:
		state.rival, known.rival = known, nil
		return state, known
	}
	known.rival = state
	return known, state
}

// observePod sets a pod's state apart from the one that was already observed, by the least that counts.
func (d *dumped) observePod(newer, older *dumped) {
	switch {
	case older == nil || newer.digest == older.digest || newer.seen.After(older.seen):
	case d == newer:
		d.seen = older.seen.Add(time.Millisecond)
	case newer.seen.IsZero():
		d.held = nil
	default:
		d.seen = newer.seen.Add(-time.Millisecond)
	}
	d.observe()
}

func (d *dumped) observe() {
	if d.held == nil {
		return
	}
	change := *d.held
	change.Seen, change.Source.File, change.Source.Line, d.held = d.seen, d.file.name, d.line, nil
	o, err := d.file.Translator.Translate(change)
	if err != nil {
		d.file.skip(err, origin{line: d.line}, nil)
		return
	}
	d.file.Reader.emit(o)
}

// endDump lets a stream's first state go ahead of its next: it was no dump after all.
func (f *file) endDump(key objectKey) {
	switch known := f.dumps[key]; {
	case known == nil:
	case known.file == f:
		known.observe()
		delete(f.dumps, key)
	case known.rival != nil && known.rival.file == f:
		known.rival = nil
	}
}

func (r *Reader) finishDumps() {
	maps.DeleteFunc(r.dumps, func(_ objectKey, d *dumped) bool { return d.held == nil && d.rival == nil })
	for _, key := range slices.SortedFunc(maps.Keys(r.dumps), objectKey.compare) {
		kept := r.dumps[key]
		kept.observe()
		if rival := kept.rival; rival != nil {
			why := lost(fmt.Sprintf("a %s that differs from the one in %s, and neither resourceVersion nor any time "+
				"says which is newer: leave out the older dump", key.kind, kept.file.name))
			rival.file.skip(why, origin{line: rival.line}, nil)
		}
	}
	r.dumps = nil
}
