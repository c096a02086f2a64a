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

// candidate is what retention knows of a record.
type candidate struct {
	name, version string
	uid           types.UID
	state         v1alpha1.State
	severity      rules.Severity
	closed        time.Time
}

func candidateOf(r metav1.Object) candidate {
	closed, _ := time.Parse(time.RFC3339, r.GetAnnotations()[v1alpha1.ClosedAnnotation])
	return candidate{
		name: r.GetName(), version: r.GetResourceVersion(), uid: r.GetUID(), state: record.StateOf(r),
		severity: rules.Severity(r.GetLabels()[v1alpha1.SeverityLabel]), closed: cmp.Or(closed, r.GetCreationTimestamp().Time),
	}
}

// worth orders the records that are too many: the least goes first.
func (c candidate) worth() int {
	switch {
	case c.state != v1alpha1.Done:
		return 3
	case c.severity.AtLeast(rules.Warning):
		return 2
	case c.severity != "":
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
	var candidates []candidate
	room, now := a.MaxRecords, time.Now()
	err := a.Client.EachMetadata(ctx, func(r *metav1.PartialObjectMetadata) {
		c := candidateOf(r)
		// An open record that is not tracked cannot be read. Only its age removes it.
		if c.state == v1alpha1.Open && now.Sub(c.closed) < a.Retention || a.isOpen(c.name) {
			room--
		} else if r.DeletionTimestamp == nil {
			candidates = append(candidates, c)
		}
	})
	if err != nil {
		return time.Time{}, err
	}
	doomed, kept := choose(candidates, now.Add(-a.Retention), room)
	for _, c := range doomed {
		if err := cmp.Or(a.throttle.wait(ctx), a.remove(ctx, c)); err != nil {
			return time.Time{}, err
		}
	}
	next := now.Add(min(a.Retention, longestSweepPause))
	for _, c := range kept {
		next = lifecycle.Earliest(next, c.closed.Add(a.Retention))
	}
	return next, nil
}

func (a *Archive) isOpen(traceID string) bool {
	d := a.lookUp(traceID)
	if d == nil {
		return false
	}
	d.Lock()
	defer d.Unlock()
	return d.state != closed
}

// choose dooms the records that closed before that time, and then those that there is no room for.
func choose(candidates []candidate, before time.Time, room int) (doomed, kept []candidate) {
	for _, c := range candidates {
		if c.closed.Before(before) {
			doomed = append(doomed, c)
		} else {
			kept = append(kept, c)
		}
	}
	slices.SortFunc(kept, func(a, b candidate) int { return cmp.Or(cmp.Compare(a.worth(), b.worth()), a.closed.Compare(b.closed)) })
	excess := max(len(kept)-max(room, 0), 0)
	return append(doomed, kept[:excess]...), kept[excess:]
}

// remove deletes the record, unless it has changed.
func (a *Archive) remove(ctx context.Context, c candidate) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	err := a.Client.Delete(ctx, c.name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &c.uid, ResourceVersion: &c.version}})
	a.throttle.note(err, time.Now())
	switch {
	case apierrors.IsNotFound(err), apierrors.IsConflict(err):
	case err != nil:
		return err
	case c.state == v1alpha1.Unsent:
		recordsDropped.WithLabelValues(hadUnsent).Inc()
	case c.severity != "":
		recordsDropped.WithLabelValues(hadFindings).Inc()
	default:
		recordsDropped.WithLabelValues(hadNothing).Inc()
	}
	return nil
}
