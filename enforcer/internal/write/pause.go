package write

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	switchPoll = time.Second
	// switchTrust is how long "not paused" is believed without a new read.
	switchTrust = 10 * time.Second
	// countTrust lets a burst of writes share one count of the lost nodes.
	countTrust = 100 * time.Millisecond
)

// Pause says when no action may be taken. It is paused until its switch has been read.
type Pause struct {
	Log        *slog.Logger
	ConfigMaps corev1client.ConfigMapInterface
	// Current returns nil while the watches are up to date.
	Current func() error
	// WhenLost of the nodes that Obituaries show to be lost unplanned pause the actions, unless it is 0.
	Obituaries func() ([]*rules.Obituary, error)
	WhenLost   int

	thrown     atomic.Bool
	switchRead atomic.Pointer[time.Time]

	counting sync.Mutex
	counted  time.Time
	// lost has until when each lost node counts, by trace ID. That outlasts its Node and its obituary.
	lost map[string]time.Time
}

// cause is one of the things that pause the actions. Its check gives the reason, or nothing.
type cause struct {
	label string
	check func() string
}

func (p *Pause) causes() []cause {
	return []cause{{"switch", p.bySwitch}, {"nodes-lost", p.byLosses}, {"stale", p.byStaleness}}
}

func (p *Pause) bySwitch() string {
	if read := p.switchRead.Load(); read == nil || time.Since(*read) > switchTrust {
		return "the ConfigMap " + kube.PauseSwitch + " cannot be read"
	}
	if p.thrown.Load() {
		return "the ConfigMap " + kube.PauseSwitch + " exists"
	}
	return ""
}

func (p *Pause) byLosses() string {
	p.counting.Lock()
	defer p.counting.Unlock()
	if time.Since(p.counted) > countTrust {
		p.countLost()
	}
	if p.WhenLost > 0 && len(p.lost) >= p.WhenLost {
		return fmt.Sprintf("%d or more nodes are lost", p.WhenLost)
	}
	return ""
}

func (p *Pause) countLost() {
	if p.counted = time.Now(); p.lost == nil {
		p.lost = map[string]time.Time{}
	}
	obituaries, _ := p.Obituaries() // being behind is a cause of its own
	for _, o := range obituaries {
		p.lost[o.TraceID] = o.LostUntil()
	}
	maps.DeleteFunc(p.lost, func(_ string, until time.Time) bool { return until.Before(p.counted) })
}

func (p *Pause) byStaleness() string {
	if p.Current() != nil {
		return "a watch is behind"
	}
	return ""
}

// Reason says why the actions are paused; empty if they are not.
func (p *Pause) Reason() string {
	for _, c := range p.causes() {
		if reason := c.check(); reason != "" {
			return "paused: " + reason
		}
	}
	return ""
}

// Metrics returns one gauge for each cause.
func (p *Pause) Metrics() (gauges []prometheus.Collector) {
	for _, c := range p.causes() {
		gauges = append(gauges, prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: metric.EnforcementPaused.Name, Help: metric.EnforcementPaused.Help, ConstLabels: prometheus.Labels{"reason": c.label},
		}, func() float64 {
			if c.check() == "" {
				return 0
			}
			return 1
		}))
	}
	return gauges
}

// ReadSwitch reads the switch once.
func (p *Pause) ReadSwitch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, switchTrust)
	defer cancel()
	began := time.Now()
	_, err := p.ConfigMaps.Get(ctx, kube.PauseSwitch, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("reading the pause switch: %w", err)
	}
	p.thrown.Store(err == nil)
	p.switchRead.Store(&began)
	return nil
}

// Run keeps the pause up to date until the context ends.
func (p *Pause) Run(ctx context.Context) {
	ticks := time.NewTicker(switchPoll)
	defer ticks.Stop()
	for logged := ""; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks.C:
		}
		err := p.ReadSwitch(ctx)
		reason := p.Reason()
		switch {
		case reason == logged || ctx.Err() != nil:
		case reason == "":
			p.Log.Info("actions resumed")
		case err != nil:
			p.Log.Warn("actions paused", "reason", reason, "error", err)
		default:
			p.Log.Warn("actions paused", "reason", reason)
		}
		logged = reason
	}
}
