package clusterstate

import (
	"hash/maphash"
	"maps"
	"sync"

	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// Owners has the UIDs of the Deployments and StatefulSets, which saves a request for each displaced pod. It is safe for concurrent use.
type Owners struct {
	seed maphash.Seed
	mu   sync.Mutex
	// byKind goes by the hash of a workload's name.
	byKind map[lifecycle.Object]map[uint64]owner
}

type owner struct {
	uid  uuid.UUID
	seen int64 // in Unix microseconds
}

// NewOwners returns one that has seen nothing.
func NewOwners() *Owners {
	kinds := map[lifecycle.Object]map[uint64]owner{lifecycle.ObjectDeployment: {}, lifecycle.ObjectStatefulSet: {}}
	return &Owners{seed: maphash.MakeSeed(), byKind: kinds}
}

func (w *Owners) see(c kube.Change, o lifecycle.Observation) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if o.List != nil {
		maps.DeleteFunc(w.byKind[o.List.Of], func(_ uint64, known owner) bool { return known.seen < o.List.Began.UnixMicro() })
	}
	if o.Scale == nil {
		return
	}
	owners, key := w.byKind[lifecycle.Object(o.Scale.Kind)], maphash.Comparable(w.seed, o.Scale.Workload)
	delete(owners, key)
	if uid, err := uuid.Parse(o.UID); err == nil && o.Scale.Known {
		owners[key] = owner{uid, c.Seen.UnixMicro()}
	}
}

// UIDOf is empty if it is not known.
func (w *Owners) UIDOf(workload lifecycle.Workload) types.UID {
	w.mu.Lock()
	defer w.mu.Unlock()
	if known, found := w.byKind[lifecycle.Object(workload.Kind)][maphash.Comparable(w.seed, workload)]; found {
		return types.UID(known.uid.String())
	}
	return ""
}
