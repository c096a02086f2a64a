package archive

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/internal/ledger"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	requestTimeout = 10 * time.Second
	// unclaimedAfter is how long a follower holds a closed disruption of which the leader made no record.
	unclaimedAfter = 10 * time.Minute
)

// Keep brings a machine's records up to date, if that is due. Only the leader calls it.
func (a *Archive) Keep(ctx context.Context, m lifecycle.Machine) {
	a.eachFile(m, func(e ledger.Entry, f *file) {
		now := time.Now()
		switch {
		case !a.available(), f.foreign, e.Closed && a.throttle.hopeless(now):
			a.keepInMemory(f, e.Obituary)
		case e.Closed, f.stored.UID == "":
			if a.throttle.allow(e.Obituary, true, now) {
				a.write(ctx, f, e.Obituary)
			}
		case f.due(progressOf(e.Obituary), now), f.early == nil && a.sendsEarly(e.Obituary):
			if a.throttle.allow(e.Obituary, false, now) {
				a.write(ctx, f, e.Obituary)
			}
		}
	})
}

// Shadow is what a follower does instead: it lets go of what the leader has closed.
func (a *Archive) Shadow(m lifecycle.Machine) {
	a.eachFile(m, func(e ledger.Entry, f *file) {
		_, last := e.Extent()
		f.closed = e.Closed && (!a.available() || f.foreign || f.stored.UID == "" && time.Since(last) > unclaimedAfter)
	})
}

// eachFile visits, under their locks, the files of a machine that are not closed.
func (a *Archive) eachFile(m lifecycle.Machine, visit func(ledger.Entry, *file)) {
	for _, e := range a.Ledger.Of(m) {
		if !e.Pinned {
			continue
		}
		f := a.fileOf(e.TraceID)
		f.held.Store(time.Now().Unix())
		f.Lock()
		if !f.closed {
			visit(e, f)
		}
		if f.closed {
			a.Ledger.Release(e)
		}
		f.Unlock()
	}
}

func (a *Archive) sendsEarly(o *rules.Obituary) bool {
	return a.Sender != nil && !o.Closed && isStalled(o)
}

// draft returns the record that the obituary calls for, or nil if it cannot have one.
func (a *Archive) draft(f *file, o *rules.Obituary) *v1alpha1.NodeDisruption {
	if f.closing != nil {
		return f.closing
	}
	state := v1alpha1.Open
	if o.Closed {
		if o, state = a.withLinks(*o), v1alpha1.Unsent; a.Sender == nil {
			state = v1alpha1.Done
		}
	}
	r, err := record.New(o, state)
	if err != nil {
		if f.closed = o.Closed; f.closed {
			a.Log.Error("dropped a disruption that cannot be stored", "traceID", o.TraceID, "error", err)
			tracesDropped.WithLabelValues(droppedLost).Inc()
		}
		return nil
	}
	if o.Closed {
		metav1.SetMetaDataAnnotation(&r.ObjectMeta, v1alpha1.ClosedAnnotation, time.Now().UTC().Format(time.RFC3339))
		f.closing = r
		a.logClosed(r, o.Cluster, o.Name())
	}
	if r.Early, r.EarlySent = f.early, f.earlySent.Load(); r.Early == nil && a.sendsEarly(o) {
		r.Early = new(r.Obituary)
	}
	return r
}

func (a *Archive) keepInMemory(f *file, o *rules.Obituary) {
	if !o.Closed && (f.early != nil || !a.sendsEarly(o)) {
		return
	}
	r := a.draft(f, o)
	if r == nil {
		return
	}
	if f.early = r.Early; a.Sender != nil {
		a.outbox.add(r.Name, r)
	}
	if r == f.closing {
		a.announce(f, r)
	}
}

func (a *Archive) write(ctx context.Context, f *file, o *rules.Obituary) {
	r := a.draft(f, o)
	if r == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	switch stored, err := a.put(ctx, f.stored, r.DeepCopy()); {
	case err == nil:
		a.adopt(f, stored, r == f.closing)
		f.wrote(progressOf(o), time.Now())
	case isOutdated(err):
		a.refresh(ctx, f, r.Name)
	case a.available():
		a.Log.Warn("cannot write a record", "node", o.Name(), "traceID", o.TraceID, "error", err)
	}
}

// put creates the record, or replaces that version of it. Others' labels and annotations stay.
func (a *Archive) put(ctx context.Context, over metav1.ObjectMeta, r *v1alpha1.NodeDisruption) (stored *v1alpha1.NodeDisruption, err error) {
	if a.Installation != "" {
		metav1.SetMetaDataAnnotation(&r.ObjectMeta, v1alpha1.InstallationAnnotation, a.Installation)
	}
	if over.UID == "" {
		stored, err = a.Client.Create(ctx, r, metav1.CreateOptions{})
	} else {
		own := r.ObjectMeta
		r.ObjectMeta = *over.DeepCopy()
		delete(r.Labels, v1alpha1.SeverityLabel)
		r.Labels, r.Annotations = merged(r.Labels, own.Labels), merged(r.Annotations, own.Annotations)
		stored, err = a.Client.Update(ctx, r, metav1.UpdateOptions{})
	}
	if a.throttle.note(err, time.Now()); err == nil {
		a.wrote.Store(true)
	} else if apierrors.IsForbidden(err) && a.Installation == "" && !a.wrote.Load() {
		a.StandAside("no permission to write " + record.Resource)
	}
	return stored, err
}

func merged(theirs, ours map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, theirs)
	maps.Copy(all, ours)
	return all
}

// refresh learns what the record is now, after a write found it changed.
func (a *Archive) refresh(ctx context.Context, f *file, traceID string) {
	switch r, err := a.Client.Get(ctx, traceID, metav1.GetOptions{}); {
	case apierrors.IsNotFound(err):
		f.stored = metav1.ObjectMeta{}
	case err == nil:
		a.takeIn(f, r)
	}
}

// adopt notes a record as the server has it.
func (a *Archive) adopt(f *file, r *v1alpha1.NodeDisruption, closed bool) {
	f.stored, f.written = r.ObjectMeta, progress{}
	f.stored.ManagedFields = nil
	if _, err := record.ReadEarly(r); err == nil && r.Early != nil {
		f.early = r.Early
	}
	if r.EarlySent {
		f.earlySent.Store(true)
	}
	if closed && !f.closed && f.closing != nil && bytes.Equal(f.closing.Obituary.Data, r.Obituary.Data) {
		a.announce(f, r)
	}
	if closed {
		f.closed, f.closing, f.early = true, nil, nil
	} else if f.closing != nil && !f.closed {
		f.closing.Early = f.early
	}
	unsent := closed && record.StateOf(r) != v1alpha1.Done
	if a.Sender != nil && (unsent || !closed && r.Early != nil && !f.earlySent.Load()) {
		a.outbox.add(r.Name, nil)
	}
}

// logClosed precedes the closing write, so that a kill between the two repeats the line and cannot lose it.
func (a *Archive) logClosed(r *v1alpha1.NodeDisruption, cluster, node string) {
	text, err := record.JSON(r.Obituary)
	if err != nil {
		a.Log.Error("cannot read back an obituary", "traceID", r.Name, "error", err)
		return
	}
	a.Log.Info(record.LogMessage, "cluster", cluster, "node", node, "cause", r.Summary.Cause, "outcome", r.Summary.Outcome,
		"findings", r.Summary.Findings, "traceID", r.Name, record.LogKey, json.RawMessage(text))
}

// announce tells of a disruption that this process closed.
func (a *Archive) announce(f *file, r *v1alpha1.NodeDisruption) {
	f.closed = true
	o, err := record.Read(r)
	if err != nil {
		a.Log.Error("cannot read back a record", "traceID", r.Name, "error", err)
		return
	}
	a.Closed(o)
}
