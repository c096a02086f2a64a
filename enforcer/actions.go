package enforcer

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/enforcer/internal/action"
	"github.com/nodeobit/nodeobit/enforcer/internal/clusterstate"
	"github.com/nodeobit/nodeobit/enforcer/internal/webhook"
	"github.com/nodeobit/nodeobit/enforcer/internal/write"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/internal/apiclient"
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
	// WebhookAddress is where the webhook is served, if an action has a route, and WebhookName names its configuration
	// and its Secret. With a WebhookURL, those two are created.
	WebhookAddress, WebhookName, WebhookURL string
	// KeeperImage is run, with KeeperCommand if there is one, by the pods that make Karpenter wait.
	KeeperImage                      string
	KeeperCommand, KeeperPullSecrets []string
}

// Enforce turns on the actions that the settings name. Call it before Run.
func (e *Enforcer) Enforce(ctx context.Context, options Enforcement) error {
	if err := e.addLeftovers(); err != nil {
		return err
	}
	if len(e.options.Settings.Enforced) == 0 {
		return nil
	}
	pause, err := e.addPause(ctx, options.PauseWhenLost)
	if err != nil {
		return err
	}
	env, err := e.addWritePath(pause, clusterstate.Scope{Selector: options.Selector})
	if err != nil {
		return err
	}
	client, err := actionClient(e.options.Config)
	if err != nil {
		return err
	}
	if env.Records, err = record.NewClient(e.options.Config); err != nil {
		return err
	}
	lookups := clusterstate.NewLookups(client)
	env.Lookups, env.Keeper = lookups, action.KeeperPod{
		Namespace: e.options.Namespace, Image: options.KeeperImage, Command: options.KeeperCommand, PullSecrets: options.KeeperPullSecrets,
	}
	var routes []webhook.Route
	for _, name := range e.options.Settings.Enforced {
		if env.Client, err = actionClient(e.configFor(name)); err != nil { // each with a rate limit of its own
			return err
		}
		env.Claim = action.ClaimReader(env.Client)
		for _, c := range e.controllers {
			own, err := c.TurnOn(ctx, name, env)
			if err != nil {
				return err
			}
			routes = append(routes, own...)
		}
	}
	if err := errors.Join(lookups.Check(ctx), e.Go(lookups.Run)); err != nil {
		return err
	}
	if len(routes) == 0 {
		return nil
	}
	return e.addWebhook(ctx, routes, options)
}

// addLeftovers has the pods that an earlier process surged handed back, if this one does not surge.
func (e *Enforcer) addLeftovers() error {
	if slices.Contains(e.options.Settings.Enforced, rules.Surge.Name) {
		return nil
	}
	client, err := actionClient(e.options.Config)
	if err != nil {
		return err
	}
	leftovers := action.NewLeftovers(client, e.options.Log, e.report)
	e.onChange = append(e.onChange, leftovers.See)
	return e.GoAsLeader(leftovers.Run)
}

func (e *Enforcer) report(about lifecycle.Subject, a lifecycle.Action) {
	e.ledger.Observe(lifecycle.Observation{Seen: a.At, About: about, Action: &a})
}

// configFor keeps a rotation's flood of Events off the connection that a release needs. HTTP/1.1 also takes less work for each.
func (e *Enforcer) configFor(name rules.ActionName) *rest.Config {
	config := rest.CopyConfig(e.options.Config)
	if name == rules.Announce.Name {
		config.NextProtos = []string{"http/1.1"}
	}
	return config
}

func actionClient(config *rest.Config) (apiclient.Interface, error) {
	config = rest.CopyConfig(config)
	config.ContentType, config.QPS, config.Burst = runtime.ContentTypeProtobuf, config.QPS*requestsPerWrite, config.Burst*requestsPerWrite
	return apiclient.New(config)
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

func (e *Enforcer) addWritePath(pause *write.Pause, scope clusterstate.Scope) (action.Env, error) {
	index := clusterstate.New(scope)
	e.onChange = append(e.onChange, index.See)
	path := &write.Path{
		Log: e.options.Log, Writes: metric.EnforcementWrites.NewCounters(metrics.Registry),
		WhyNot: func(node string) string {
			if reason := index.Excluded(node); reason != "" {
				return reason
			}
			return pause.Reason()
		},
		Report: e.report,
	}
	for _, name := range e.options.Settings.Enforced { // so that the first failure is a rise
		path.Writes.WithLabelValues(string(name), string(lifecycle.ActionFailed))
	}
	prune := func(context.Context) {
		index.Prune(time.Now())
		path.Prune(time.Now())
	}
	env := action.Env{
		Ledger: e.ledger, Current: e.ledger.Current, Paused: pause.Reason, Index: index,
		Path: path, Settings: e.options.Settings,
	}
	return env, e.Go(func(ctx context.Context) { wait.UntilWithContext(ctx, prune, time.Minute) })
}
