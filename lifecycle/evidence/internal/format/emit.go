package format

import (
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/collect"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

var errNoNodeInLine = errors.New("a disruptor's line that names no node")

// emitEvent observes an Event that is known by one time alone.
func emitEvent(f *collect.File, e *corev1.Event, at time.Time, line int) error {
	if at.IsZero() {
		return skip.ErrNoTime
	}
	e.LastTimestamp = metav1.NewTime(at)
	return f.EmitChange(kube.Change{Seen: at, Type: watch.Added, Object: e}, line)
}

// emitStatement observes what a disruptor's log line says.
func emitStatement(f *collect.File, s disruptor.Statement, at time.Time, line int) error {
	switch {
	case at.IsZero():
		return skip.ErrNoTime
	case len(s.Facts) > 0 && s.Node == "":
		return errNoNodeInLine
	}
	f.Saw(at)
	if len(s.Facts) > 0 {
		o := observationOf(f, s.Facts, at, line)
		o.About = lifecycle.Subject{Node: s.Node, ProviderID: s.ProviderID}
		f.Emit(o)
	}
	return nil
}

// emitOfInstance observes what a cloud's record says, which may be nothing.
func emitOfInstance(f *collect.File, instances []string, facts []lifecycle.Fact, at time.Time, line int) error {
	if at.IsZero() {
		return skip.ErrNoTime
	}
	f.SawAside(at)
	for _, instance := range instances {
		if instance != "" && len(facts) > 0 {
			f.EmitOfInstance(instance, observationOf(f, facts, at, line))
		}
	}
	return nil
}

func observationOf(f *collect.File, facts []lifecycle.Fact, at time.Time, line int) lifecycle.Observation {
	facts = slices.Clone(facts)
	for i := range facts {
		facts[i].At = at
	}
	return lifecycle.Observation{Seen: at, Source: f.Source(line), Facts: facts}
}
