package controller

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nodeobit/nodeobit/enforcer/internal/archive"
	"github.com/nodeobit/nodeobit/enforcer/internal/ledger"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

// The tests of what the controllers emit are in package archive, where they run with it.

func TestEachScopeAndEachActionHasOneController(t *testing.T) {
	var scopes []lifecycle.Controller
	takenBy := map[rules.ActionName][]lifecycle.Controller{}
	for _, d := range definitions() {
		scopes = append(scopes, d.name)
		for _, a := range d.actions {
			takenBy[a.name] = append(takenBy[a.name], d.name)
		}
	}
	assert.ElementsMatch(t, lifecycle.Controllers(), scopes)
	for _, a := range rules.Actions() {
		assert.Equal(t, []lifecycle.Controller{a.Step.Owner()}, takenBy[a.Name], "%s is taken by the owner of its step", a.Name)
	}
}

type fakeAction func(context.Context)

func (a fakeAction) Reconcile(ctx context.Context, _ string) { a(ctx) }
func (fakeAction) Pending() []string                         { return nil }
func (fakeAction) Workers() int                              { return 1 }

func TestAnActionThatHangsOrPanicsDelaysNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(story.Start))
		judge := ledger.Judge{Settings: rules.DefaultSettings()}
		live := ledger.New(lifecycle.DefaultOptions(), judge, func() error { return nil })
		var leads atomic.Bool
		c := All(Env{
			Ledger: live, Archive: archive.New(archive.Options{}), Log: slog.New(slog.DiscardHandler),
			AsLeader: func(ctx context.Context, run func(context.Context)) {
				if leads.Load() {
					run(ctx)
				}
			},
		})[0]
		var hung, panicked, quick atomic.Int64
		c.take("hangs", fakeAction(func(ctx context.Context) {
			hung.Add(1)
			<-ctx.Done()
		}))
		c.take("panics", fakeAction(func(context.Context) { panic(panicked.Add(1)) }))
		c.take("quick", fakeAction(func(context.Context) { quick.Add(1) }))

		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		defer running.Wait()
		defer cancel()
		running.Go(func() { live.Run(ctx) })
		running.Go(func() { assert.NoError(t, c.Start(ctx)) })
		for _, change := range story.New().Choose("Drifted").Changes {
			if o, err := story.Translator.Translate(change); err == nil {
				live.Observe(o)
			}
		}
		time.Sleep(5550 * time.Millisecond) // between two rounds of judging
		assert.Zero(t, quick.Load(), "a follower does not act")

		leads.Store(true)
		time.Sleep(10 * time.Second)
		assert.EqualValues(t, 1, hung.Load())
		assert.EqualValues(t, 10, panicked.Load())
		assert.EqualValues(t, 10, quick.Load(), "once for each judgement")
	})
}
