package ui

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nodeobit/nodeobit/enforcer"
	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/record"
)

// inbox has the records that have changed and are not unpacked yet. It is safe for concurrent use.
type inbox struct {
	mutex sync.Mutex
	// changed has nil for one that has gone.
	changed map[string]*v1alpha1.NodeDisruption
	seen    map[string]time.Time
	// isListed is true after the first list, and absent says why that found no records to list.
	isListed bool
	absent   error
}

func newInbox() *inbox {
	return &inbox{changed: map[string]*v1alpha1.NodeDisruption{}, seen: map[string]time.Time{}}
}

func (in *inbox) follow(ctx context.Context, client *record.Client, log *slog.Logger) {
	enforcer.FollowRecords(ctx, client, log, enforcer.RecordReceiver{Changed: in.add, Listed: in.endList})
}

func (in *inbox) add(r *v1alpha1.NodeDisruption, isGone bool) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.changed[r.Name], in.seen[r.Name] = r, time.Now()
	if isGone {
		in.changed[r.Name] = nil
		delete(in.seen, r.Name)
	}
}

func (in *inbox) endList(began time.Time, absent error) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.isListed, in.absent = true, absent
	for name, seen := range in.seen {
		if seen.Before(began) {
			in.changed[name] = nil
			delete(in.seen, name)
		}
	}
}

// batch is some of the changes.
type batch struct {
	changed []*v1alpha1.NodeDisruption
	gone    []string
	// left counts those that had to wait.
	left     int
	isListed bool
	absent   error
}

// take returns at most that many records: the open ones first, and then the newest.
func (in *inbox) take(most int) batch {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	b := batch{isListed: in.isListed, absent: in.absent}
	for name, r := range in.changed {
		if r == nil {
			b.gone = append(b.gone, name)
			delete(in.changed, name)
		}
	}
	isOpen := func(r *v1alpha1.NodeDisruption) int {
		if record.StateOf(r) == v1alpha1.Open {
			return 1
		}
		return 0
	}
	b.changed = slices.SortedFunc(maps.Values(in.changed), func(a, b *v1alpha1.NodeDisruption) int {
		return cmp.Or(isOpen(b)-isOpen(a), b.Summary.Start.Compare(a.Summary.Start.Time))
	})
	b.changed = b.changed[:min(len(b.changed), most)]
	for _, r := range b.changed {
		delete(in.changed, r.Name)
	}
	b.left = len(in.changed)
	return b
}
