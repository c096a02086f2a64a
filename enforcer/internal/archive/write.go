package archive

import (
	"context"
	"maps"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/tracing"
)

const requestTimeout = 10 * time.Second

// writeOpen stores an open disruption with the spans that were emitted. Unless it is for the obituary's sake,
// it writes only if a span is new.
func (a *Archive) writeOpen(ctx context.Context, o *rules.Obituary, d *disruption, emitted emissions, forObituary bool) {
	s, err := seal(&d.stored, d.receipt, false, emitted.inOrder()...)
	if err == nil && !s.hasGrown && !forObituary {
		d.sealed(emitted)
		return
	}
	var r *v1alpha1.NodeDisruption
	if err == nil {
		r, err = record.New(o, v1alpha1.Open)
	}
	if err != nil {
		a.Log.Warn("cannot write a record", "node", o.Name(), "traceID", o.TraceID, "error", err)
		return
	}
	r.Spans = s.spans
	if a.write(ctx, d, r, s.hasUnsent) {
		d.wrote(progressOf(o), emitted, time.Now())
	}
}

// sendAhead is writeOpen for a disruption that is kept in memory, where no other process can know what was sent.
func (a *Archive) sendAhead(o *rules.Obituary, d *disruption, emitted emissions) {
	if a.Installation != "" && !IsStalled(o) { // another replica may take over, and send the whole trace
		return
	}
	traces := emitted.inOrder()
	if a.Installation != "" || o.HasGap() {
		traces = a.salted(traces)
	}
	s, err := seal(&d.stored, d.receipt, false, traces...)
	if err == nil && s.hasGrown { // an error is told of at the close
		d.stored.Spans = s.spans
		r := &v1alpha1.NodeDisruption{ObjectMeta: metav1.ObjectMeta{Name: o.TraceID}, Spans: s.spans}
		record.SetState(r, v1alpha1.Open)
		a.outbox.add(r.Name, r, d.receipt)
	}
}

// salted keeps spans that have no record from taking the IDs under which another process may send, or have sent, others.
func (a *Archive) salted(traces []tracing.Trace) []tracing.Trace {
	for i := range traces {
		traces[i] = traces[i].Salted(a.salt)
	}
	return traces
}

// close stores the final obituary with every span. If the controllers have not emitted them all, as when they have
// stopped, it takes them from the obituary itself.
func (a *Archive) close(ctx context.Context, d *disruption, emitted emissions) {
	r := d.final.DeepCopy()
	if a.Sender != nil {
		var err error
		if r.Spans, err = a.sealRest(d, emitted); err != nil {
			a.drop(d, r.Name, droppedLost, err)
			return
		}
	}
	if !a.inMemory(d) {
		a.write(ctx, d, r, true)
		return
	}
	if a.Sender != nil {
		r.Obituary = v1alpha1.Obituary{}
		a.outbox.add(r.Name, r, d.receipt)
	}
	a.announce(d)
	a.move(d, letGo)
}

func (a *Archive) sealRest(d *disruption, emitted emissions) (*v1alpha1.Spans, error) {
	o := d.emitted.obituary()
	if o == nil { // it was parked
		var err error
		if o, err = record.Read(d.final); err != nil {
			return nil, err
		}
	}
	traces := []tracing.Trace{tracing.Whole(o, nil)}
	if emitted.complete() {
		traces = emitted.inOrder()
	}
	if a.inMemory(d) && o.HasGap() {
		traces = a.salted(traces)
	}
	s, err := seal(&d.stored, d.receipt, true, traces...)
	return s.spans, err
}

// write reports whether the record was stored.
func (a *Archive) write(ctx context.Context, d *disruption, r *v1alpha1.NodeDisruption, hasUnsent bool) bool {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	r.Early, r.EarlySent = d.stored.Early, d.stored.EarlySent
	stored, err := a.put(ctx, d.stored.ObjectMeta, r)
	switch {
	case err == nil:
		isClosed := record.StateOf(r) != v1alpha1.Open
		a.noteStored(d, stored, isClosed)
		if hasUnsent && a.Sender != nil && (isClosed || stored.Spans != nil) { // an old CRD drops them
			a.outbox.addWritten(stored.DeepCopy(), d.receipt)
		}
	case isOutdated(err):
		a.refresh(ctx, d, r.Name)
	case a.available():
		a.Log.Warn("cannot write a record", "node", r.Summary.Node, "traceID", r.Name, "error", err)
	}
	return err == nil
}

// put creates the record, or replaces that version of it. Others' labels and annotations stay.
func (a *Archive) put(ctx context.Context, over metav1.ObjectMeta, r *v1alpha1.NodeDisruption) (*v1alpha1.NodeDisruption, error) {
	if a.Installation != "" {
		metav1.SetMetaDataAnnotation(&r.ObjectMeta, v1alpha1.InstallationAnnotation, a.Installation)
	}
	var stored *v1alpha1.NodeDisruption
	var err error
	if over.UID == "" {
		stored, err = a.Client.Create(ctx, r, metav1.CreateOptions{})
	} else {
		own := r.ObjectMeta
		r.ObjectMeta = *over.DeepCopy()
		delete(r.Labels, v1alpha1.SeverityLabel)
		r.Labels, r.Annotations = merged(r.Labels, own.Labels), merged(r.Annotations, own.Annotations)
		stored, err = a.Client.Update(ctx, r, metav1.UpdateOptions{})
	}
	a.throttle.note(err, time.Now())
	if err != nil {
		if apierrors.IsForbidden(err) && a.Installation == "" && !a.wrote.Load() {
			a.StandAside("no permission to write " + record.Resource)
		}
		return nil, err
	}
	a.wrote.Store(true)
	if r.Spans != nil && stored.Spans == nil {
		a.warnOldCRD.Do(func() {
			a.Log.Warn("the NodeDisruption CRD is an older release's and holds no spans, so each trace waits for its close; apply deploy/crds")
		})
	}
	return stored, nil
}

func merged(theirs, ours map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, theirs)
	maps.Copy(all, ours)
	return all
}

// refresh learns what the record is now, after a write found it changed.
func (a *Archive) refresh(ctx context.Context, d *disruption, traceID string) {
	r, err := a.Client.Get(ctx, traceID, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		a.noteDeleted(d)
	} else if err == nil {
		a.takeIn(d, r)
	}
}
