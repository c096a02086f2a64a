package archive_test

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/tracing"
)

type nodeDisruption = v1alpha1.NodeDisruption

var (
	resource = v1alpha1.GroupVersion.WithResource(record.Resource).GroupResource()
	errDown  = errors.New("it is down")
)

// apiServer keeps records as the real one does: through JSON, with versions, and with a history to watch.
type apiServer struct {
	mutex   sync.Mutex
	records map[string]*nodeDisruption
	history []watch.Event
	changed chan struct{}
	// absent is for no CRD, and oldCRD for one that has no field for spans.
	absent, oldCRD, writesFail bool
}

func (s *apiServer) set(change func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	change()
}

func (s *apiServer) all() (all []*nodeDisruption) {
	s.set(func() {
		for _, name := range slices.Sorted(maps.Keys(s.records)) {
			all = append(all, s.records[name].DeepCopy())
		}
	})
	return all
}

func (s *apiServer) named(name string) (r *nodeDisruption) {
	s.set(func() { r = s.records[name].DeepCopy() })
	return r
}

func (s *apiServer) writes() (n int) {
	s.set(func() { n = len(s.history) })
	return n
}

func (s *apiServer) apply(change watch.EventType, sent *nodeDisruption) (*nodeDisruption, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	before := s.records[sent.Name]
	switch {
	case s.writesFail:
		return nil, errDown
	case change == watch.Added && before != nil:
		return nil, apierrors.NewAlreadyExists(resource, sent.Name)
	case change != watch.Added && before == nil:
		return nil, apierrors.NewNotFound(resource, sent.Name)
	case change != watch.Added && before.ResourceVersion != sent.ResourceVersion:
		return nil, apierrors.NewConflict(resource, sent.Name, errors.New("it has changed"))
	case change == watch.Deleted:
		sent = before
	}
	r := &nodeDisruption{}
	text, _ := json.Marshal(sent)
	if err := json.Unmarshal(text, r); err != nil {
		return nil, err
	}
	r.ResourceVersion = strconv.Itoa(len(s.history) + 1)
	r.Generation++
	if change == watch.Added {
		r.UID, r.CreationTimestamp = types.UID("uid-"+r.ResourceVersion), metav1.Now()
	}
	if s.oldCRD {
		r.Spans = nil
	}
	s.records[r.Name] = r
	if change == watch.Deleted {
		delete(s.records, r.Name)
	}
	s.history = append(s.history, watch.Event{Type: change, Object: r})
	close(s.changed)
	s.changed = make(chan struct{})
	return r.DeepCopy(), nil
}

func (s *apiServer) list(context.Context, metav1.ListOptions) (runtime.Object, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.absent {
		return nil, apierrors.NewNotFound(resource, "")
	}
	list := &v1alpha1.NodeDisruptionList{ListMeta: metav1.ListMeta{ResourceVersion: strconv.Itoa(len(s.history))}}
	for _, name := range slices.Sorted(maps.Keys(s.records)) {
		list.Items = append(list.Items, *s.records[name].DeepCopy())
	}
	return list, nil
}

func (s *apiServer) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	next, err := strconv.Atoi(options.ResourceVersion)
	if err != nil {
		return nil, err
	}
	events, timeout := make(chan watch.Event), time.After(time.Duration(*options.TimeoutSeconds)*time.Second)
	go func() {
		defer close(events)
		for {
			var event watch.Event
			var send chan watch.Event
			var changed chan struct{}
			s.set(func() {
				changed = s.changed
				if next < len(s.history) {
					event, send = *s.history[next].DeepCopy(), events
				}
			})
			select {
			case send <- event:
				next++
			case <-changed:
			case <-timeout:
				return
			case <-ctx.Done():
				return
			}
		}
	}()
	return watch.NewProxyWatcher(events), nil
}

// A process is its own client of both servers, so that nothing of it arrives once it is dead.

func (p *process) Get(_ context.Context, name string, _ metav1.GetOptions) (*nodeDisruption, error) {
	if r := p.api.named(name); r != nil {
		return r, nil
	}
	return nil, apierrors.NewNotFound(resource, name)
}

func (p *process) write(change watch.EventType, r *nodeDisruption) (stored *nodeDisruption, err error) {
	err = p.request(func() error {
		stored, err = p.api.apply(change, r)
		return err
	})
	return stored, err
}

func (p *process) Create(_ context.Context, r *nodeDisruption, _ metav1.CreateOptions) (*nodeDisruption, error) {
	return p.write(watch.Added, r)
}

func (p *process) Update(_ context.Context, r *nodeDisruption, _ metav1.UpdateOptions) (*nodeDisruption, error) {
	return p.write(watch.Modified, r)
}

func (p *process) Delete(_ context.Context, name string, options metav1.DeleteOptions) error {
	meta := metav1.ObjectMeta{Name: name, ResourceVersion: *options.Preconditions.ResourceVersion}
	_, err := p.write(watch.Deleted, &nodeDisruption{ObjectMeta: meta})
	return err
}

func (p *process) EachMetadata(_ context.Context, visit func(*metav1.PartialObjectMetadata)) error {
	for _, r := range p.api.all() {
		visit(&metav1.PartialObjectMetadata{ObjectMeta: r.ObjectMeta})
	}
	return nil
}

func (p *process) ListWatch() *cache.ListWatch {
	return &cache.ListWatch{ListWithContextFunc: p.api.list, WatchFuncWithContext: p.api.watch}
}

func (p *process) Start(context.Context) error { return nil }
func (p *process) Stop(context.Context) error  { return nil }

func (p *process) UploadTraces(ctx context.Context, resources []*tracepb.ResourceSpans) error {
	return p.request(func() error { return p.collector.UploadTraces(ctx, resources) })
}

// collector fails the test if a span ID comes with two contents.
type collector struct {
	t     *testing.T
	mutex sync.Mutex
	down  bool
	// answer is nil for a full success.
	answer *collectorpb.ExportTracePartialSuccess
	spans  []arrival
}

type arrival struct {
	*tracepb.Span
	// whole has the span with its resource and its scope.
	whole *tracepb.ResourceSpans
	scope string
	at    time.Time
	times int
}

func (c *collector) Start(context.Context) error { return nil }
func (c *collector) Stop(context.Context) error  { return nil }

func (c *collector) setDown(down bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.down = down
}

func (c *collector) UploadTraces(_ context.Context, resources []*tracepb.ResourceSpans) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.down {
		return errDown
	}
	var received tracepb.TracesData
	encoded, err := proto.Marshal(&tracepb.TracesData{ResourceSpans: resources})
	if err := errors.Join(err, proto.Unmarshal(encoded, &received)); err != nil {
		return err
	}
	for _, r := range received.GetResourceSpans() {
		for _, scope := range r.GetScopeSpans() {
			for _, s := range scope.GetSpans() {
				alone := []*tracepb.ScopeSpans{{Scope: scope.GetScope(), Spans: []*tracepb.Span{s}}}
				whole := &tracepb.ResourceSpans{Resource: r.GetResource(), ScopeSpans: alone}
				i := slices.IndexFunc(c.spans, func(a arrival) bool { return slices.Equal(a.GetSpanId(), s.GetSpanId()) })
				if i < 0 {
					c.spans = append(c.spans, arrival{s, whole, scope.GetScope().GetName(), time.Now(), 1})
					continue
				}
				c.spans[i].times++
				assert.True(c.t, proto.Equal(c.spans[i].whole, whole), "one ID has two contents:\n%v\n%v", c.spans[i].whole, whole)
			}
		}
	}
	return tracing.PartialSuccessOf(&collectorpb.ExportTraceServiceResponse{PartialSuccess: c.answer})
}

// trace returns the spans of that trace, or of all, each once.
func (c *collector) trace(id string) []arrival {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(c.spans), func(a arrival) bool { return id != "" && hex.EncodeToString(a.GetTraceId()) != id })
}

func (c *collector) names() (names []string) {
	for _, s := range c.trace("") {
		names = append(names, s.GetName())
	}
	return names
}

func (c *collector) named(name string) []arrival {
	return slices.DeleteFunc(c.trace(""), func(a arrival) bool { return a.GetName() != name })
}
