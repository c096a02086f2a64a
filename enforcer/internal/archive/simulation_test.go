package archive_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/internal/archive"
	"github.com/nodeobit/nodeobit/enforcer/internal/controller"
	"github.com/nodeobit/nodeobit/enforcer/internal/ledger"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/internal/delay"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/tracing"
)

// cluster runs the real ledger, controllers, archive and sender on a fake clock. The watches, the API server
// and the collector are stand-ins.
type cluster struct {
	dice
	t *testing.T
	// changes are all that happens, and lag how late a watch can deliver one.
	changes     []kube.Change
	kinds       []string
	lag, settle time.Duration
	api         *apiServer
	collector   *collector
	processes   []*process
}

// simulate starts its clock 10 seconds before the stories start.
func simulate(t *testing.T, name string, run func(*testing.T, *cluster)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			c := &cluster{
				dice: dice{rand.New(rand.NewPCG(1, 0))}, t: t, settle: lifecycle.DefaultOptions().Settle, collector: &collector{t: t},
				kinds: []string{"Node", "NodeClaim", "Lease", "Pod"},
				api:   &apiServer{records: map[string]*nodeDisruption{}, changed: make(chan struct{})},
			}
			c.until(-10 * time.Second)
			defer func() {
				for _, p := range c.processes {
					p.kill()
				}
			}()
			run(t, c)
		})
	})
}

func (c *cluster) play(s *story.Story) { c.changes = s.Changes[1:] } // the first ends a list

// until lets all happen that does by that long after the stories' start.
func (c *cluster) until(offset time.Duration) {
	time.Sleep(time.Until(story.Start.Add(offset)))
	synctest.Wait()
}

// process is one `nodeobit run`, which is an installation's leader unless an option says otherwise.
type process struct {
	*cluster
	options archive.Options
	archive *archive.Archive
	ledger  *ledger.Ledger
	// ready is when it has listed the cluster.
	ready time.Time
	// lastRequest, if positive, counts down to the request in which it dies.
	lastRequest               atomic.Int64
	dead, follows, overloaded atomic.Bool
	closed, logged            atomic.Int64
	// stalled names a controller that does nothing until release is closed.
	stalled string
	release chan struct{}
	// lateFor names a node whose record is looked at only 2 seconds after each call for that.
	lateFor string
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func onALaptop(p *process) { p.options.Installation = "" }

func (c *cluster) start(options ...func(*process)) *process {
	// Each process is another release, as far as its spans show.
	c.t.Setenv("OTEL_RESOURCE_ATTRIBUTES", fmt.Sprint("service.version=", len(c.processes)))
	ctx, cancel := context.WithCancel(context.Background())
	p := &process{cluster: c, cancel: cancel, release: make(chan struct{})}
	c.processes = append(c.processes, p)
	told, ready := c.watchedFrom(time.Now())
	p.ready = ready

	model, log := lifecycle.DefaultOptions(), slog.New(slog.NewJSONHandler(p, nil))
	model.Settle = c.settle
	var listed atomic.Bool
	judge := ledger.Judge{Settings: rules.DefaultSettings()}
	live := ledger.New(model, judge, func() error {
		if !listed.Load() {
			return errors.New("not listed yet")
		}
		return p.archive.Loaded()
	})
	live.IsOverloaded, p.ledger = p.overloaded.Load, live
	live.Rests = func(traceID string) { p.archive.Rest(traceID) }
	p.options = archive.Options{
		Client: p, Ledger: live, Log: log, Sender: tracing.NewSender(p), Retention: 7 * 24 * time.Hour, MaxRecords: 5000,
		Installation: "nodeobit", Leads: func() bool { return !p.follows.Load() }, OtherLed: time.Now,
		Closed: func(*rules.Obituary) { p.closed.Add(1) },
	}
	for _, option := range options {
		option(p)
	}
	p.options.Sender.Log = log
	p.archive = archive.New(p.options)
	asLeader := func(ctx context.Context, run func(context.Context)) {
		if p.options.Leads() {
			run(ctx)
		}
	}
	keep, err := controller.Loop("obituary", archive.Writers, live, log, p.delayed(p.archive.Reconciler(asLeader)))
	require.NoError(c.t, err)
	p.running.Go(func() { assert.NoError(c.t, keep.Start(ctx)) })
	late := controller.All(controller.Env{Ledger: live, Archive: p.archive, Log: log, AsLeader: p.onceReleased})
	for i, each := range controller.All(controller.Env{Ledger: live, Archive: p.archive, Log: log, AsLeader: asLeader}) {
		if each.Name() == p.stalled {
			each = late[i]
		}
		p.running.Go(func() { assert.NoError(c.t, each.Start(ctx)) })
	}
	for _, run := range []func(context.Context){live.Run, p.archive.Tidy, p.archive.Deliver, p.archive.Retain} {
		p.running.Go(func() { run(ctx) })
	}
	p.running.Go(func() {
		lists := 0
		for _, change := range told {
			if !delay.For(ctx, time.Until(change.Seen)) {
				return
			}
			if change.Type == watch.Bookmark {
				if kind := kube.KindOf(change.Object).Kind; kind != "Event" {
					live.Unobserved(lifecycle.Object(kind), time.Time{}, change.Seen)
				}
				lists++
			}
			if o, err := story.Translator.Translate(change); err == nil {
				live.Observe(o)
			}
			if lists == len(c.kinds) && !listed.Swap(true) {
				p.running.Go(func() { p.archive.Follow(ctx) })
			}
		}
	})
	return p
}

func (p *process) delayed(reconcile func(context.Context, lifecycle.Machine)) func(context.Context, lifecycle.Machine) {
	return func(ctx context.Context, m lifecycle.Machine) {
		if p.lateFor != "" && m.Node == p.lateFor {
			delay.For(ctx, 2*time.Second)
		}
		reconcile(ctx, m)
	}
}

func (p *process) onceReleased(ctx context.Context, run func(context.Context)) {
	select {
	case <-p.release:
		run(ctx)
	case <-ctx.Done():
	}
}

func (p *process) request(do func() error) error {
	if p.dead.Load() {
		return errDown
	}
	err := do()
	if p.lastRequest.Add(-1) == 0 {
		p.dead.Store(true)
		return errDown
	}
	return err
}

func (p *process) kill() {
	p.dead.Store(true)
	p.cancel()
	p.running.Wait()
}

// liveUntil kills the process at that time, or when it dies in its last request.
func (p *process) liveUntil(end time.Time) {
	for !p.dead.Load() && time.Now().Before(end) {
		time.Sleep(min(time.Until(end), 100*time.Millisecond))
	}
	p.kill()
}

// stop is what SIGTERM does.
func (p *process) stop() {
	p.cancel()
	p.running.Wait()
	p.archive.Flush(context.Background())
	p.kill()
}

// Write takes the process's log, a line at a time.
func (p *process) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte(record.LogMessage)) {
		p.logged.Add(1)
	}
	return len(line), nil
}

// watchedFrom returns what a process that starts at that time is told: a list of each kind, and then
// its changes, late by up to the lag. It is ready once every list has ended.
func (c *cluster) watchedFrom(start time.Time) (told []kube.Change, ready time.Time) {
	for _, kind := range c.kinds {
		began := start.Add(c.upTo(time.Second))
		ended := began.Add(c.upTo(time.Second))
		ready = lifecycle.Latest(ready, ended)
		listed, last := map[string]kube.Change{}, ended
		var later []kube.Change
		for _, change := range c.changes {
			switch {
			case kube.KindOf(change.Object).Kind != kind:
			case change.Seen.After(began):
				last = lifecycle.Latest(last, change.Seen.Add(c.upTo(c.lag)))
				change.Seen = last
				later = append(later, change)
			case change.Type == watch.Deleted:
				delete(listed, change.Object.GetName())
			default:
				change.Type, change.Seen = watch.Added, began
				listed[change.Object.GetName()] = change
			}
		}
		for _, name := range slices.Sorted(maps.Keys(listed)) {
			told = append(told, listed[name])
		}
		told = append(append(told, kube.EndOfList(kind, began, ended)), later...)
	}
	slices.SortStableFunc(told, func(a, b kube.Change) int { return a.Seen.Compare(b.Seen) })
	return told, ready
}

func (c *cluster) onlyRecord() *nodeDisruption {
	all := c.api.all()
	require.Len(c.t, all, 1)
	return all[0]
}

// assertWhole wants a record that is done, and a trace that has one span for each step of its obituary, all within one root.
func (c *cluster) assertWhole(r *nodeDisruption) *rules.Obituary {
	c.t.Helper()
	o, err := record.Read(r)
	require.NoError(c.t, err)
	require.True(c.t, o.Closed, "%s is open: %+v", o.Node, o.Impact)
	assert.Equal(c.t, v1alpha1.Done, record.StateOf(r), o.Node)
	assert.Nil(c.t, r.Spans, "what is sent need not be kept")

	want := []string{"node disruption"}
	for _, step := range o.Steps {
		want = append(want, string(step.Name))
	}
	for _, a := range o.Actions {
		want = append(want, a.Name)
	}
	for range o.Impact {
		want = append(want, "recover")
	}
	var got []string
	spans := c.collector.trace(r.Name)
	root := slices.IndexFunc(spans, func(a arrival) bool { return len(a.GetParentSpanId()) == 0 })
	require.GreaterOrEqual(c.t, root, 0, "%s has no root", o.Node)
	for i, s := range spans {
		if s.GetName() != "alert" {
			got = append(got, s.GetName())
		}
		hasParent := slices.ContainsFunc(spans, func(a arrival) bool { return slices.Equal(a.GetSpanId(), s.GetParentSpanId()) })
		assert.True(c.t, i == root || hasParent, "%s of %s has no parent", s.GetName(), o.Node)
		assert.GreaterOrEqual(c.t, s.GetStartTimeUnixNano(), spans[root].GetStartTimeUnixNano(), s.GetName())
		assert.LessOrEqual(c.t, s.GetEndTimeUnixNano(), spans[root].GetEndTimeUnixNano(), s.GetName())
	}
	assert.ElementsMatch(c.t, want, got, o.Node)
	return o
}
