package enforcer

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/enforcer/internal/action"
	"github.com/nodeobit/nodeobit/enforcer/internal/sighting"
	"github.com/nodeobit/nodeobit/enforcer/internal/write"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// requestsPerWrite scales an action's rate limit: it reads up to three objects before each write.
const requestsPerWrite = 4

// Enforcement says where the actions in [rules.Settings.Enforced] may act.
type Enforcement struct {
	// Selector limits them to some nodes. It may be nil.
	Selector labels.Selector
	// PauseWhenLost is how many nodes that are lost unplanned pause them; 0 never does.
	PauseWhenLost int
	// WebhookAddress is where hold-daemonsets serves its webhook, and WebhookName names its configuration
	// and its Secret. With a WebhookURL, those two are created.
	WebhookAddress, WebhookName, WebhookURL string
}

// Enforce sets up a controller for each action that is on, and nothing if none is. Call it before Run.
func (e *Enforcer) Enforce(ctx context.Context, options Enforcement) error {
	if len(e.options.Settings.Enforced) == 0 {
		return nil
	}
	pause, err := e.addPause(ctx, options.PauseWhenLost)
	if err != nil {
		return err
	}
	env, err := e.addWritePath(pause, sighting.Scope{Selector: options.Selector})
	if err != nil {
		return err
	}
	for _, name := range e.options.Settings.Enforced {
		// Each has a rate limit of its own, so that a flood of Events cannot delay a release.
		if env.Client, err = actionClient(e.options.Config); err != nil {
			return err
		}
		env.Claim = action.ClaimReader(env.Client)
		if err := e.addAction(name, env); err != nil {
			return fmt.Errorf("setting up %s: %w", name, err)
		}
		if name == rules.HoldDaemonSets.Name {
			if err := e.addWebhook(ctx, env, options); err != nil {
				return err
			}
		}
	}
	return nil
}

func actionClient(config *rest.Config) (kubernetes.Interface, error) {
	config = rest.CopyConfig(config)
	config.ContentType, config.QPS, config.Burst = runtime.ContentTypeProtobuf, config.QPS*requestsPerWrite, config.Burst*requestsPerWrite
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("making the API client: %w", err)
	}
	return client, nil
}

func (e *Enforcer) addPause(ctx context.Context, whenLost int) (*write.Pause, error) {
	client, err := actionClient(e.options.Config)
	if err != nil {
		return nil, err
	}
	pause := &write.Pause{
		Log: e.options.Log, ConfigMaps: client.CoreV1().ConfigMaps(e.options.Namespace),
		Current: e.ledger.Current, Obituaries: e.Obituaries, WhenLost: whenLost,
	}
	if err := pause.ReadSwitch(ctx); err != nil {
		return nil, err
	}
	metrics.Registry.MustRegister(pause.Metrics()...)
	return pause, e.Go(pause.Run)
}

func (e *Enforcer) addWritePath(pause *write.Pause, scope sighting.Scope) (action.Env, error) {
	index := sighting.New(scope)
	e.onChange = index.See
	path := &write.Path{
		Log: e.options.Log, Writes: metric.EnforcementWrites.NewCounters(metrics.Registry),
		Hold: func(node string) string {
			if reason := index.Excluded(node); reason != "" {
				return reason
			}
			return pause.Reason()
		},
		Record: func(about lifecycle.Subject, a lifecycle.Action) {
			e.ledger.Observe(lifecycle.Observation{Seen: a.At, About: about, Action: &a})
		},
	}
	for _, name := range e.options.Settings.Enforced { // so that the first failure is a rise
		path.Writes.WithLabelValues(string(name), string(lifecycle.ActionFailed))
	}
	prune := func(context.Context) {
		index.Prune(time.Now())
		path.Prune(time.Now())
	}
	env := action.Env{Ledger: e.ledger, Current: e.ledger.Current, Index: index, Path: path, Settings: e.options.Settings}
	return env, e.Go(func(ctx context.Context) { wait.UntilWithContext(ctx, prune, time.Minute) })
}

func (e *Enforcer) addAction(name rules.ActionName, env action.Env) error {
	a, err := action.New(name, env)
	if err != nil {
		return err
	}
	act := func(ctx context.Context, m lifecycle.Machine) (reconcile.Result, error) {
		a.Reconcile(ctx, m.Node)
		return reconcile.Result{}, nil // the write path does its own retrying
	}
	return e.addController(string(name), a.Workers(), act, everySecond(a.Pending))
}

func everySecond(nodes func() []string) source.TypedFunc[lifecycle.Machine] {
	return func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[lifecycle.Machine]) error {
		go wait.UntilWithContext(ctx, func(context.Context) {
			for _, node := range nodes() {
				queue.Add(lifecycle.Machine{Node: node})
			}
		}, time.Second)
		return nil
	}
}
