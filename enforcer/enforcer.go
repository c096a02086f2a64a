// Package enforcer is the live side: a controller-runtime manager whose controllers follow each
// disruption, emit its trace and, where asked to, act on it.
package enforcer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/nodeobit/nodeobit/enforcer/internal/archive"
	"github.com/nodeobit/nodeobit/enforcer/internal/controller"
	"github.com/nodeobit/nodeobit/enforcer/internal/ledger"
	"github.com/nodeobit/nodeobit/enforcer/internal/watch"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/tracing"
)

// Options configure an [Enforcer].
type Options struct {
	Config     *rest.Config
	Log        *slog.Logger
	Translator kube.Translator
	Model      lifecycle.Options
	Settings   rules.Settings
	// Cluster names the cluster in traces, logs and silences. It may be empty.
	Cluster      string
	ProbeAddress string
	// Sender delivers traces; with none, they are not sent.
	Sender *tracing.Sender
	// LeaderElection has replicas take turns, through a Lease in Namespace. Without it this one leads.
	LeaderElection bool
	// Namespace is nodeobit's own.
	Namespace string
	// Retention and MaxRecords bound the closed records by age and by number.
	Retention  time.Duration
	MaxRecords int
}

// Enforcer follows one cluster.
type Enforcer struct {
	options     Options
	manager     manager.Manager
	watcher     *watch.Watcher
	ledger      *ledger.Ledger
	election    *election
	archive     *archive.Archive
	records     *record.Client
	controllers []*controller.Controller
	// recalled is true once the records of the present rotations were read.
	recalled atomic.Bool
	// closing has the functions of onClosed called one at a time.
	closing  sync.Mutex
	onClosed []func(*rules.Obituary)
	onBorn   []func(*rules.Birth)
	// onChange is for the actions.
	onChange []func(kube.Change, lifecycle.Observation)
}

// New checks that the cluster can be watched, and sets the controllers up.
func New(ctx context.Context, options Options) (*Enforcer, error) {
	e := &Enforcer{options: options}
	var err error
	if e.watcher, err = checkedWatcher(ctx, options.Config, options.Log); err != nil {
		return nil, err
	}
	if e.election, err = newElection(options.Config); err != nil {
		return nil, err
	}
	judge := ledger.Judge{Settings: options.Settings, Cluster: options.Cluster}
	e.ledger = ledger.New(options.Model, judge, func() error { return cmp.Or(e.watcher.Current(), e.archive.Loaded()) })
	e.ledger.IsOverloaded = e.watcher.IsOverloaded
	if err := e.openArchive(); err != nil {
		return nil, err
	}
	e.manager, err = manager.New(options.Config, manager.Options{
		Logger:                 logr.FromSlogHandler(options.Log.Handler()).V(1),
		Metrics:                metricsserver.Options{BindAddress: "0"},
		HealthProbeBindAddress: options.ProbeAddress,
	})
	if err != nil {
		return nil, fmt.Errorf("starting the manager: %w", err)
	}
	for _, setUp := range []func() error{
		e.addWatches,
		e.addProbes,
		e.addControllers,
		e.addArchive,
		func() error { return e.yieldToInstallation(ctx) },
	} {
		if err := setUp(); err != nil {
			return nil, err
		}
	}
	return e, nil
}

// Run returns when the context has ended and everything has stopped.
func (e *Enforcer) Run(ctx context.Context) error {
	// The lead outlasts the controllers, so that no other replica starts before they have stopped.
	standing, resign := context.WithCancel(context.WithoutCancel(ctx))
	resigned := make(chan error)
	go func() { resigned <- e.campaign(standing) }()
	err := e.manager.Start(ctx)
	e.election.asLeader(standing, e.archive.Flush)
	resign()
	return errors.Join(err, <-resigned)
}

// leads reports whether this replica is the one that writes, counts and acts.
func (e *Enforcer) leads() bool {
	term, _ := e.election.current()
	return term != nil
}

// Obituaries returns the disruptions that are open or linger, which must not be changed. Any can be a [rules.Obituary.Outline].
// The error says why they cannot be trusted to be current.
func (e *Enforcer) Obituaries() ([]*rules.Obituary, error) {
	return e.ledger.Outlines(), e.ledger.Current()
}

// Current returns nil while the verdicts are up to date.
func (e *Enforcer) Current() error { return e.ledger.Current() }

// OnClosed has each disruption passed to a quick function, once, when it closes. Only the leader
// calls it. Call it before Run.
func (e *Enforcer) OnClosed(closed func(*rules.Obituary)) { e.onClosed = append(e.onClosed, closed) }

// NoteAction adds what was done about a disruption to its obituary and its trace.
func (e *Enforcer) NoteAction(o *rules.Obituary, action lifecycle.Action) {
	e.ledger.Observe(lifecycle.Observation{Seen: action.At, About: o.Subject, Action: &action})
}

// Births returns those that are under way or have lately ended, which must not be changed. They are as current as the obituaries.
func (e *Enforcer) Births() []*rules.Birth { return e.ledger.Births() }

// OnBorn has each birth passed to a quick function, once, when it has ended. Only the leader calls it. Call it before Run.
func (e *Enforcer) OnBorn(born func(*rules.Birth)) { e.onBorn = append(e.onBorn, born) }

// NoteBirthAction adds what was done about a birth to its trace.
func (e *Enforcer) NoteBirthAction(b *rules.Birth, action lifecycle.Action) {
	e.ledger.NoteBirthAction(&b.Birth, action)
}

// Serve has the handler served for as long as the enforcer runs. Call it before Run.
func (e *Enforcer) Serve(name, address string, handler http.Handler) error {
	server := &http.Server{Addr: address, Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	return e.manager.Add(&manager.Server{Name: name, Server: server, ShutdownTimeout: new(2 * time.Second)})
}

// Go has the function run on every replica for as long as the enforcer does. Call it before Run.
func (e *Enforcer) Go(run func(context.Context)) error { return e.manager.Add(everyReplica(run)) }

// GoAsLeader is like Go, but only the leader runs it. Its context ends with the lead, and it is
// called anew if the lead comes back. (The manager itself knows of no election.)
func (e *Enforcer) GoAsLeader(run func(context.Context)) error {
	return e.Go(func(ctx context.Context) { e.election.eachTerm(ctx, run) })
}

type everyReplica func(context.Context)

func (run everyReplica) NeedLeaderElection() bool { return false }

func (run everyReplica) Start(ctx context.Context) error {
	run(ctx)
	return nil
}

func (e *Enforcer) addWatches() error {
	observe := func(c kube.Change) {
		// What names no object says nothing.
		if o, err := e.options.Translator.Translate(c); err == nil {
			for _, see := range e.onChange { // first, so that a controller that the ledger wakes finds it there
				see(c, o)
			}
			e.ledger.Observe(o)
		}
	}
	missed := func(kind string, from, until time.Time) {
		e.ledger.Unobserved(lifecycle.Object(kind), from, until)
	}
	if err := e.Go(func(ctx context.Context) { e.watcher.Run(ctx, observe, missed) }); err != nil {
		return err
	}
	return e.Go(e.ledger.Run)
}

func (e *Enforcer) addProbes() error {
	if err := e.manager.AddHealthzCheck("judging", func(*http.Request) error { return e.ledger.Alive() }); err != nil {
		return err
	}
	return e.manager.AddReadyzCheck("watches", func(*http.Request) error { return e.ledger.Current() })
}

func (e *Enforcer) addControllers() error {
	env := controller.Env{Ledger: e.ledger, Archive: e.archive, Log: e.options.Log, AsLeader: e.election.asLeader}
	e.controllers = controller.All(env)
	for _, c := range e.controllers {
		if err := e.manager.Add(c); err != nil {
			return err
		}
	}
	born := func(b *rules.Birth) {
		for _, tell := range e.onBorn {
			tell(b)
		}
	}
	return e.GoAsLeader(controller.NewBirths(env, e.options.Sender, e.election.otherLed, born).Run)
}
