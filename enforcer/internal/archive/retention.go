package archive

import (
	"cmp"
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/internal/delay"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	// A sweep lists every record, so the pause after one grows with their number: a minute at 5,000.
	sweepPause          = 2 * time.Second
	sweepPausePerRecord = 12 * time.Millisecond
	longestSweepPause   = time.Hour
)

// head is what retention knows of a record.
type head struct {
	name, version string
	uid           types.UID
	state         v1alpha1.State
	severity      rules.Severity
	closed        time.Time
}

func headOf(r metav1.Object) head {
	closed, _ := time.Parse(time.RFC3339, r.GetAnnotations()[v1alpha1.ClosedAnnotation])
	return head{
		name: r.GetName(), version: r.GetResourceVersion(), uid: r.GetUID(), state: record.StateOf(r),
		severity: rules.Severity(r.GetLabels()[v1alpha1.SeverityLabel]), closed: cmp.Or(closed, r.GetCreationTimestamp().Time),
	}
}

// worth orders the records that are too many: the least goes first.
func (h head) worth() int {
	switch {
	case h.state == v1alpha1.Unsent:
		return 3
	case h.severity.AtLeast(rules.Warning):
		return 2
	case h.severity != "":
		return 1
	}
	return 0
}

// Retain removes the records that are too old or too many, until the context ends. Only the leader calls it.
func (a *Archive) Retain(ctx context.Context) {
	if a.Installation == "" { // its limits are not those under which the records were kept
		return
	}
	var next time.Time
	for ; ctx.Err() == nil; delay.For(ctx, sweepPause) {
		if !a.available() || time.Now().Before(next) && a.count.Load() <= int64(a.MaxRecords) {
			continue
		}
		var err error
		if next, err = a.sweep(ctx); err != nil && ctx.Err() == nil {
			a.Log.Warn("cannot remove old records", "error", err)
			delay.For(ctx, longestPause)
		}
		delay.For(ctx, time.Duration(a.count.Load())*sweepPausePerRecord)
	}
}

// sweep returns when the next record expires.
func (a *Archive) sweep(ctx context.Context) (time.Time, error) {
	var heads []head
	room, now := a.MaxRecords, time.Now()
	err := a.Client.EachHead(ctx, func(r *metav1.PartialObjectMetadata) {
		h := headOf(r)
		// An open record that has no file is a later release's. Only its age removes it.
		if h.state == v1alpha1.Open && now.Sub(h.closed) < a.Retention || a.isOpen(h.name) {
			room--
		} else if r.DeletionTimestamp == nil {
			heads = append(heads, h)
		}
	})
	if err != nil {
		return time.Time{}, err
	}
	doomed, kept := choose(heads, now.Add(-a.Retention), room)
	for _, h := range doomed {
		if err := cmp.Or(a.throttle.wait(ctx), a.remove(ctx, h)); err != nil {
			return time.Time{}, err
		}
	}
	next := now.Add(min(a.Retention, longestSweepPause))
	for _, h := range kept {
		next = lifecycle.Earliest(next, h.closed.Add(a.Retention))
	}
	return next, nil
}

func (a *Archive) isOpen(traceID string) bool {
	f := a.lookUp(traceID)
	if f == nil {
		return false
	}
	f.Lock()
	defer f.Unlock()
	return !f.closed
}

// choose dooms the records that closed before that time, and then those that there is no room for.
func choose(heads []head, before time.Time, room int) (doomed, kept []head) {
	for _, h := range heads {
		if h.closed.Before(before) {
			doomed = append(doomed, h)
		} else {
			kept = append(kept, h)
		}
	}
	slices.SortFunc(kept, func(a, b head) int { return cmp.Or(cmp.Compare(a.worth(), b.worth()), a.closed.Compare(b.closed)) })
	excess := max(len(kept)-max(room, 0), 0)
	return append(doomed, kept[:excess]...), kept[excess:]
}

// remove deletes the record, unless it has changed.
func (a *Archive) remove(ctx context.Context, h head) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	err := a.Client.Delete(ctx, h.name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &h.uid, ResourceVersion: &h.version}})
	a.throttle.note(err, time.Now())
	switch {
	case apierrors.IsNotFound(err), apierrors.IsConflict(err):
	case err != nil:
		return err
	case h.state == v1alpha1.Unsent:
		recordsDropped.WithLabelValues(heldUnsent).Inc()
	case h.severity != "":
		recordsDropped.WithLabelValues(heldFindings).Inc()
	default:
		recordsDropped.WithLabelValues(heldPlain).Inc()
	}
	return nil
}
