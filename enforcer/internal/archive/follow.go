package archive

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiwatch "k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/internal/ledger"
	"github.com/nodeobit/nodeobit/enforcer/internal/watch"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/tracing"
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
	d, state := a.lookUp(r.Name), record.StateOf(r)
	switch change {
	case apiwatch.Deleted:
		recordsKept.Set(float64(a.count.Add(-1)))
		a.deleted(d, r)
		return
	case apiwatch.Added:
		recordsKept.Set(float64(a.count.Add(1)))
	}
	if state == v1alpha1.Done {
		a.outbox.remove(r.Name)
	}
	// Thousands can be over and done with, and those are neither unpacked nor remembered.
	if d == nil && (state == v1alpha1.Done || state == v1alpha1.Unsent) && !a.stillMatters(r.Summary) {
		if state == v1alpha1.Unsent && a.Sender != nil {
			a.outbox.add(r.Name, nil, &tracing.Receipt{})
		}
		a.retire(r)
		return
	}
	d = a.track(r.Name)
	d.Lock()
	defer d.Unlock()
	echo := r.UID == d.stored.UID && (r.Generation < d.stored.Generation || r.ResourceVersion == d.stored.ResourceVersion)
	isMarkedDone := d.state == closed && state == v1alpha1.Done && d.obituaryHash == xxhash.Sum64(r.Obituary.Data)
	if !echo && !isMarkedDone {
		a.takeIn(d, r)
	}
}

func (a *Archive) deleted(d *disruption, r *v1alpha1.NodeDisruption) {
	if record.StateOf(r) == v1alpha1.Unsent && a.outbox.remove(r.Name) && a.Leads() {
		a.lose(r.Name, errors.New("it was deleted"))
	}
	if d == nil {
		return
	}
	d.Lock()
	defer d.Unlock()
	if d.stored.UID == r.UID {
		a.noteDeleted(d)
	}
}

// noteDeleted keeps the spans that were sealed, for the record that is written in its place.
func (a *Archive) noteDeleted(d *disruption) {
	d.stored.ObjectMeta = metav1.ObjectMeta{}
	a.move(d, deleted)
}

func subjectOf(s v1alpha1.Summary) lifecycle.Subject {
	return lifecycle.Subject{Node: s.Node, NodeUID: s.NodeUID, Claim: s.NodeClaim, ProviderID: s.ProviderID}
}

// stillMatters reports whether a closed disruption's symptoms are still expected, or the ledger has it
// under another trace ID.
func (a *Archive) stillMatters(s v1alpha1.Summary) bool {
	overlaps := func(live ledger.Verdict) bool { return live.NodeUID == s.NodeUID && live.Start.Before(s.End.Time) }
	return time.Now().Before(s.ExpectedUntil.Time) || slices.ContainsFunc(a.Ledger.Of(subjectOf(s).Machine()), overlaps)
}

// retire keeps what is left of a closed disruption in the cluster from being read as a new one.
func (a *Archive) retire(r *v1alpha1.NodeDisruption) {
	s := r.Summary
	if s.End.After(time.Now().Add(time.Minute)) { // an edit, which would hide every disruption until then
		return
	}
	a.Ledger.Retire(&lifecycle.Disruption{Subject: subjectOf(s), TraceID: r.Name, Outcome: lifecycle.Outcome(s.Outcome),
		Start: s.Start.UTC(), End: s.End.UTC(), Replacements: s.Replacements})
}

// read also fails for a record that is not this process's to change.
func (a *Archive) read(r *v1alpha1.NodeDisruption) (*rules.Obituary, error) {
	if owner := r.Annotations[v1alpha1.InstallationAnnotation]; owner != "" && a.Installation == "" {
		return nil, fmt.Errorf("the installation in the namespace %q keeps it", owner)
	}
	if _, err := sealedSpans(r, &tracing.Receipt{}); err != nil {
		return nil, err
	}
	return record.Read(r)
}

// takeIn adopts a record that this process did not just write. Its obituary counts, not its labels.
func (a *Archive) takeIn(d *disruption, r *v1alpha1.NodeDisruption) {
	o, err := a.read(r)
	if err != nil {
		a.Log.Warn("leaving a record as it is", "record", r.Name, "reason", err)
		d.stored.ObjectMeta = r.ObjectMeta
		a.move(d, foundForeign)
		return
	}
	if d.state != closed {
		a.Ledger.Restore(&o.Disruption)
	}
	a.adopt(d, r, o.Closed)
	if !o.Closed && record.IsIntact(r, o) && (r.Early == nil || r.Spans != nil) {
		d.written, d.wroteAt = progressOf(o), o.AsOf
	}
}

// adopt notes a record as the server has it.
func (a *Archive) adopt(d *disruption, r *v1alpha1.NodeDisruption, isClosed bool) {
	a.noteStored(d, r, isClosed)
	isUnsent := record.StateOf(r) != v1alpha1.Done
	if !isClosed {
		spans, _ := sealedSpans(r, d.receipt) // which were just read
		isUnsent = r.Spans != nil && d.receipt.Answered(spans) < len(spans)
	}
	if isUnsent && a.Sender != nil {
		a.outbox.add(r.Name, nil, d.receipt)
	}
}

func (a *Archive) noteStored(d *disruption, r *v1alpha1.NodeDisruption, isClosed bool) {
	d.stored = v1alpha1.NodeDisruption{ObjectMeta: r.ObjectMeta, Spans: r.Spans, Early: r.Early, EarlySent: r.EarlySent}
	d.stored.ManagedFields, d.written = nil, progress{}
	if !isClosed {
		a.move(d, storedOpen)
		return
	}
	if d.final != nil && bytes.Equal(d.final.Obituary.Data, r.Obituary.Data) {
		a.announce(d)
	}
	d.obituaryHash = xxhash.Sum64(r.Obituary.Data)
	a.move(d, storedClosed)
}
