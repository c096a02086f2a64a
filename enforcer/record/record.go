// Package record turns an obituary into a NodeDisruption and back, and reads and writes those.
package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// mostUnpacked leaves later releases room to store more, and keeps a forged record from filling memory.
const mostUnpacked = 8 * MaxSize

// A closed disruption is logged under this message, with its obituary's JSON under this key.
const (
	LogMessage = "disruption closed"
	LogKey     = "obituary"
)

// ErrEncoding means that a later release wrote the record.
var ErrEncoding = errors.New("its encoding is not known to this release")

var (
	// A compressor holds a megabyte and is soon done, so all share one.
	compressing   sync.Mutex
	compressor    = sync.OnceValue(newCompressor)
	decompressors = sync.Pool{New: func() any { return new(gzip.Reader) }}
	buffers       = sync.Pool{New: func() any { return new(bytes.Buffer) }}
)

// New returns the record of an obituary, cut down to [MaxSize].
func New(o *rules.Obituary, state v1alpha1.State) (*v1alpha1.NodeDisruption, error) {
	text := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(text)
	if _, err := fit(o, MaxSize, text); err != nil {
		return nil, err
	}
	return Pack(o, text.Bytes(), state), nil
}

// Pack returns the record of an obituary and its JSON, as [Fit] gave them.
func Pack(o *rules.Obituary, text []byte, state v1alpha1.State) *v1alpha1.NodeDisruption {
	r := &v1alpha1.NodeDisruption{Summary: summaryOf(o), Obituary: v1alpha1.Obituary{Encoding: v1alpha1.GzipJSON, Data: compress(text)}}
	r.Name = o.TraceID
	SetState(r, state)
	if worst := o.Worst(); worst != "" {
		r.Labels[v1alpha1.SeverityLabel] = string(worst)
	}
	return r
}

// newCompressor is a fast one: a rotation writes a hundred records a second.
func newCompressor() *gzip.Writer {
	zipper, _ := gzip.NewWriterLevel(nil, 2) // only a bad level fails
	return zipper
}

func compress(text []byte) []byte {
	compressing.Lock()
	defer compressing.Unlock()
	packed, zipper := buffers.Get().(*bytes.Buffer), compressor()
	defer buffers.Put(packed)
	packed.Reset()
	zipper.Reset(packed)
	_, _ = zipper.Write(text) // a buffer cannot fail
	_ = zipper.Close()
	return bytes.Clone(packed.Bytes())
}

// JSON returns a packed obituary's text.
func JSON(packed v1alpha1.Obituary) ([]byte, error) {
	if packed.Encoding != v1alpha1.GzipJSON && packed.Encoding != "" {
		return nil, ErrEncoding
	}
	text, err := decompress(packed.Data)
	if err != nil {
		return nil, fmt.Errorf("its obituary %w", err)
	}
	return text, nil
}

// decompress returns errors that go on from a subject.
func decompress(data []byte) ([]byte, error) {
	text, unzipped := buffers.Get().(*bytes.Buffer), decompressors.Get().(*gzip.Reader)
	defer buffers.Put(text)
	defer decompressors.Put(unzipped)
	if err := unzipped.Reset(bytes.NewReader(data)); err != nil {
		return nil, errors.New("is missing or damaged")
	}
	text.Reset()
	switch _, err := text.ReadFrom(io.LimitReader(unzipped, mostUnpacked+1)); {
	case err != nil:
		return nil, fmt.Errorf("is damaged: %w", err)
	case text.Len() > mostUnpacked:
		return nil, fmt.Errorf("is over %d bytes", mostUnpacked)
	}
	return bytes.Clone(text.Bytes()), nil
}

// PackSpans returns encoded spans in the form that a record holds.
func PackSpans(encoded []byte, sent int) *v1alpha1.Spans {
	return &v1alpha1.Spans{Encoding: v1alpha1.GzipOTLP, Data: compress(encoded), Sent: sent}
}

// UnpackSpans is the inverse of [PackSpans].
func UnpackSpans(spans *v1alpha1.Spans) ([]byte, error) {
	if spans.Encoding != v1alpha1.GzipOTLP {
		return nil, ErrEncoding
	}
	encoded, err := decompress(spans.Data)
	if err != nil {
		return nil, fmt.Errorf("its list of spans %w", err)
	}
	return encoded, nil
}

// Read returns a record's obituary.
func Read(r *v1alpha1.NodeDisruption) (*rules.Obituary, error) { return unpack(r.Name, r.Obituary) }

// ReadEarly returns the obituary that release 0.1.0 sent spans ahead from, or nil if there is none.
func ReadEarly(r *v1alpha1.NodeDisruption) (*rules.Obituary, error) {
	if r.Early == nil {
		return nil, nil
	}
	return unpack(r.Name, *r.Early)
}

func unpack(traceID string, packed v1alpha1.Obituary) (*rules.Obituary, error) {
	text, err := JSON(packed)
	if err != nil {
		return nil, err
	}
	o, err := Parse(text)
	if err == nil && o.TraceID != traceID {
		return nil, errors.New("it holds the obituary of another trace")
	}
	return o, err
}

// Parse reads an obituary's JSON. Fields of later releases are ignored.
func Parse(text []byte) (*rules.Obituary, error) {
	var o rules.Obituary
	if err := json.Unmarshal(text, &o); err != nil {
		return nil, fmt.Errorf("its obituary is malformed: %w", err)
	}
	if o.TraceID == "" || o.Name() == "" || o.Start.IsZero() {
		return nil, errors.New("its obituary lacks a trace ID, a node or a start")
	}
	return &o, nil
}

// IsIntact reports whether an open record's summary and state are as its obituary calls for.
func IsIntact(r *v1alpha1.NodeDisruption, o *rules.Obituary) bool {
	want, err := json.Marshal(summaryOf(o))
	have, _ := json.Marshal(r.Summary) // which cuts both to whole seconds
	return err == nil && bytes.Equal(want, have) && StateOf(r) == v1alpha1.Open
}

// StateOf reads the state from a record's label.
func StateOf(r metav1.Object) v1alpha1.State {
	return v1alpha1.State(r.GetLabels()[v1alpha1.StateLabel])
}

// SetState sets that label.
func SetState(r *v1alpha1.NodeDisruption, state v1alpha1.State) {
	metav1.SetMetaDataLabel(&r.ObjectMeta, v1alpha1.StateLabel, string(state))
}

func summaryOf(o *rules.Obituary) v1alpha1.Summary {
	s := v1alpha1.Summary{
		Node: o.Node, NodeUID: o.NodeUID, NodeClaim: o.Claim, ProviderID: o.ProviderID, Pool: o.Pool,
		Cause: string(o.Cause), Planned: o.Planned, Outcome: string(o.Outcome), Replacements: o.Replacements,
		Start: metav1.NewTime(o.Start), End: metav1.NewTime(o.End), ExpectedUntil: metav1.NewTime(o.Symptoms.Until),
	}
	if step, ok := o.Waiting(); ok && step.Name != lifecycle.StepLeaseGC { // which is not worth a write to clear
		s.Step = string(step.Name)
	}
	var names []string
	for _, f := range o.Findings {
		if !slices.Contains(names, string(f.Rule)) { // a rule has a finding for each namespace
			names = append(names, string(f.Rule))
		}
	}
	s.Findings = strings.Join(names, ",")
	return s
}
