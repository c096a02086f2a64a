package archive

import (
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiwatch "k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/internal/ledger"
	"github.com/nodeobit/nodeobit/enforcer/internal/watch"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
)

// Follow watches the records until the context ends. Call it once the cluster has been listed, as only
// then can it be told which of them still matter.
func (a *Archive) Follow(ctx context.Context) {
	if a.guest.Load() {
		return
	}
	// Every object of one list is seen at the same time.
	var listed struct {
		at    time.Time
		count int64
	}
	watch.Follow(ctx, record.Resource, a.Client.ListWatch(), a.Log, watch.Receiver{
		Changed: func(c kube.Change) {
			if !c.Seen.Equal(listed.at) {
				listed.at, listed.count = c.Seen, 0
			}
			listed.count++
			if r, ok := c.Object.(*v1alpha1.NodeDisruption); ok && !a.guest.Load() {
				a.changed(c.Type, r)
			}
		},
		Listed: func(l watch.List) {
			if !l.Began.Equal(listed.at) {
				listed.count = 0
			}
			a.listed(l.Absent, listed.count)
		},
	})
}

func (a *Archive) listed(absent error, count int64) {
	a.count.Store(count)
	recordsKept.Set(float64(count))
	had := a.present.Swap(absent == nil)
	a.loaded.Store(true)
	recordsAvailable.Set(0)
	switch {
	case a.guest.Load():
	case apierrors.IsForbidden(absent):
		a.Log.Warn("keeping no records; working from memory", "reason", "no permission to list "+record.Resource)
	case absent != nil:
		a.Log.Warn("keeping no records; working from memory", "reason", "the NodeDisruption CRD is not installed")
	default:
		if recordsAvailable.Set(1); !had {
			a.Log.Info("keeping records", "records", count)
		}
	}
}

func (a *Archive) changed(change apiwatch.EventType, r *v1alpha1.NodeDisruption) {
	f, state := a.lookUp(r.Name), record.StateOf(r)
	switch change {
	case apiwatch.Deleted:
		recordsKept.Set(float64(a.count.Add(-1)))
		a.deleted(f, r)
		return
	case apiwatch.Added:
		recordsKept.Set(float64(a.count.Add(1)))
	}
	if state == v1alpha1.Done {
		a.outbox.remove(r.Name)
	}
	// Thousands can be over and done with, and those are neither unpacked nor remembered.
	if f == nil && (state == v1alpha1.Done || state == v1alpha1.Unsent) && !a.stillMatters(r.Summary) {
		if state == v1alpha1.Unsent && a.Sender != nil {
			a.outbox.add(r.Name, nil)
		}
		a.retire(r)
		return
	}
	f = a.fileOf(r.Name)
	f.Lock()
	defer f.Unlock()
	echo := r.UID == f.stored.UID && (r.Generation < f.stored.Generation || r.ResourceVersion == f.stored.ResourceVersion)
	if !echo {
		a.takeIn(f, r)
	}
}

func (a *Archive) deleted(f *file, r *v1alpha1.NodeDisruption) {
	if record.StateOf(r) == v1alpha1.Unsent && a.outbox.remove(r.Name) && a.Leads() {
		a.lose(r.Name, errors.New("it was deleted"))
	}
	if f == nil {
		return
	}
	f.Lock()
	defer f.Unlock()
	if f.stored.UID == r.UID {
		f.stored, f.foreign = metav1.ObjectMeta{}, false
	}
}

func subjectOf(s v1alpha1.Summary) lifecycle.Subject {
	return lifecycle.Subject{Node: s.Node, NodeUID: s.NodeUID, Claim: s.NodeClaim, ProviderID: s.ProviderID}
}

// stillMatters reports whether a closed disruption's symptoms are still expected, or the ledger holds it
// under another trace ID.
func (a *Archive) stillMatters(s v1alpha1.Summary) bool {
	return time.Now().Before(s.ExpectedUntil.Time) || slices.ContainsFunc(a.Ledger.Of(subjectOf(s).Machine()), func(e ledger.Entry) bool {
		return e.NodeUID == s.NodeUID && e.Start.Before(s.End.Time)
	})
}

// retire keeps what is left of a closed disruption in the cluster from being read as a new one.
func (a *Archive) retire(r *v1alpha1.NodeDisruption) {
	s := r.Summary
	if s.End.After(time.Now().Add(time.Minute)) { // an edit, which would hide every disruption until then
		return
	}
	a.Ledger.With(func(t *tracker.Tracker) {
		t.Retire(&lifecycle.Disruption{Subject: subjectOf(s), TraceID: r.Name, Outcome: lifecycle.Outcome(s.Outcome),
			Start: s.Start.UTC(), End: s.End.UTC(), Replacements: s.Replacements})
	})
}

// takeIn adopts a record that this process did not just write. Its obituary counts, not its labels.
func (a *Archive) takeIn(f *file, r *v1alpha1.NodeDisruption) {
	o, err := a.read(r)
	f.foreign = err != nil
	if f.foreign {
		a.Log.Warn("leaving a record as it is", "record", r.Name, "reason", err)
		f.stored = r.ObjectMeta
		return
	}
	if !f.closed {
		a.Ledger.With(func(t *tracker.Tracker) { t.Restore(&o.Disruption) })
	}
	a.adopt(f, r, o.Closed)
	if !o.Closed && record.IsIntact(r, o) {
		f.written, f.wroteAt = progressOf(o), o.AsOf
	}
}
