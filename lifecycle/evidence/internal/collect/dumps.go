package collect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// objectKey is a hash of the kind, the namespace and the name. There is one for every pod, so it is small, as is [dumped].
type objectKey uint64

func keyOf(object kube.Object) objectKey {
	return objectKey(xxhash.Sum64String(kube.KindOf(object).Kind + "/" + object.GetNamespace() + "/" + object.GetName()))
}

// dumps has the newest dumped state of each object. A dump has no time of capture, so two states can
// bear the same time. Which is the newer must then follow from the states, and never from the files' order.
type dumps map[objectKey]*dumped

// dumped is one state of an object.
type dumped struct {
	file *File
	line int32
	// uid is a hash.
	uid uint32
	// version is the resourceVersion, or 0. stamp is the object's own latest, and seen the time that it is given.
	version     uint64
	stamp, seen period.Millis
	digest      uint64
	// pending is the state itself, until no newer one can come. Pods are too many to keep.
	pending *pendingChange
	// rival is a different state that is neither older nor newer.
	rival *dumped
}

// AddState takes an object's state that came with no time of capture. The change's time is the object's own latest stamp, which is
// the earliest that it can have been captured. In a stream, so is every stamp before it.
func (f *File) AddState(change kube.Change, line int, listed bool) error {
	object := change.Object
	f.sight.noteObject(object)
	key, stamp := keyOf(object), period.ToMillis(change.Seen)
	version, _ := strconv.ParseUint(object.GetResourceVersion(), 10, 64) // a masked one decides nothing
	uid := uint32(xxhash.Sum64String(string(object.GetUID())))
	state := &dumped{file: f, line: int32(line), uid: uid, version: version, stamp: stamp, seen: stamp}
	streamed := f.isStreamed(key, state, change.Type, listed)
	if streamed {
		f.endDump(key)
		change.Seen = lifecycle.Latest(change.Seen, f.clock.soFar())
	}
	// A pod says what it is, and how long it needs to stop, without any time.
	_, isPod := object.(*corev1.Pod)
	if change.Seen.IsZero() && !isPod && change.Type != watch.Bookmark {
		return skip.ErrNoTime
	}
	if streamed || object.GetName() == "" {
		return f.EmitChange(change, line)
	}
	f.Vouch(change.Seen, func() { f.addDumped(key, change, state) })
	return nil
}

// isStreamed reports whether the state follows an earlier one as in `kubectl get -w`, where the order is the truth.
func (f *File) isStreamed(key objectKey, state *dumped, event watch.EventType, listed bool) bool {
	if listed && event == watch.Added {
		return false
	}
	if f.objects == nil {
		f.objects = map[objectKey]struct{}{}
	}
	_, again := f.objects[key]
	f.objects[key] = struct{}{}
	return event != watch.Added || again && state.compareVersions(f.dumps[key]) >= 0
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
	return xxhash.Sum64(content)
}

// compareVersions is 0 unless both have a resourceVersion, and are states of the very same object.
func (d *dumped) compareVersions(other *dumped) int {
	if other == nil || d.uid != other.uid || d.version == 0 || other.version == 0 {
		return 0
	}
	return cmp.Compare(d.version, other.version)
}

// addDumped observes the older of this state and the known one, and keeps the newer.
func (f *File) addDumped(key objectKey, change kube.Change, state *dumped) {
	if f.dumps == nil {
		f.dumps = dumps{}
	}
	state.digest, state.pending = digestOf(change.Object), pend(change)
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
		older.pending = nil // both would read as a change, in an order that nothing shows
	default:
		newer.seen = max(newer.seen, older.seen)
		older.observe()
	}
}

// rank goes by the resourceVersions, and then by the stamps. If neither decides, it makes them rivals.
func rank(state, known *dumped) (newer, older *dumped) {
	order := cmp.Or(state.compareVersions(known), cmp.Compare(state.stamp, known.stamp))
	switch {
	case order < 0:
		return known, state
	case order > 0, state.digest == known.digest:
		if order == 0 {
			state.rival = known.rival
		}
		if state.file == known.file { // a loop that appends dumps: the object was still there
			state.seen = max(state.seen, period.ToMillis(state.file.clock.soFar()))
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
	case older == nil || newer.digest == older.digest || newer.seen > older.seen:
	case d == newer:
		d.seen = older.seen + 1
	case newer.seen == 0:
		d.pending = nil
	default:
		d.seen = newer.seen - 1
	}
	d.observe()
}

func (d *dumped) observe() {
	if d.pending == nil {
		return
	}
	change := d.pending.whole()
	d.pending = nil
	change.Seen = d.seen.Time()
	change.Source.File, change.Source.Line = d.file.Name, int(d.line)
	o, err := d.file.Translator.Translate(change)
	if err != nil {
		d.file.Skip(err, int(d.line), nil)
		return
	}
	d.file.observe(o)
}

// endDump lets a stream's first state go ahead of its next: it was no dump after all.
func (f *File) endDump(key objectKey) {
	known := f.dumps[key]
	switch {
	case known == nil:
	case known.file == f:
		known.observe()
		delete(f.dumps, key)
	case known.rival != nil && known.rival.file == f:
		known.rival = nil
	}
}

func (e *Evidence) finishDumps() {
	maps.DeleteFunc(e.dumps, func(_ objectKey, d *dumped) bool { return d.pending == nil && d.rival == nil })
	for _, key := range slices.Sorted(maps.Keys(e.dumps)) {
		kept, kind := e.dumps[key], "Pod"
		if kept.pending != nil {
			kind = kube.KindOf(kept.pending.Object).Kind
		}
		kept.observe()
		if rival := kept.rival; rival != nil {
			why := skip.Lost(fmt.Sprintf("a %s that differs from the one in %s, and neither resourceVersion nor any time "+
				"says which is newer: leave out the older dump", kind, kept.file.Name))
			rival.file.Skip(why, int(rival.line), nil)
		}
	}
	e.dumps = nil
}
