package watch

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

const firstContactTimeout = 15 * time.Second

// ErrForbidden means that a kind that the model needs may not be read.
var ErrForbidden = errors.New("missing permission")

// Watcher follows every kind that the model reads.
type Watcher struct {
	host     string
	streams  []*stream
	server   server
	overload overload
}

// New returns a watcher that has not yet touched the cluster.
func New(config *rest.Config, log *slog.Logger) (*Watcher, error) {
	w := &Watcher{host: config.Host}
	resources, err := resourcesOf(config, &w.overload)
	if err != nil {
		return nil, err
	}
	for _, r := range resources {
		w.streams = append(w.streams, &stream{resource: r, log: log.With("resource", r.name), server: &w.server})
	}
	return w, nil
}

// Check gives one error for a server that cannot be reached, or for all the permissions that are missing.
func (w *Watcher) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, firstContactTimeout)
	defer cancel()
	var forbidden []string
	for _, s := range w.streams {
		switch err := s.probe(ctx); {
		case err == nil, s.isAbsent(err), apierrors.IsTooManyRequests(err):
		case apierrors.IsForbidden(err):
			forbidden = append(forbidden, s.name)
		case apierrors.IsUnauthorized(err):
			return fmt.Errorf("the API server at %s did not accept the credentials", w.host)
		default:
			return fmt.Errorf("cannot reach the API server at %s: %w", w.host, rootCause(err))
		}
	}
	if len(forbidden) > 0 {
		return fmt.Errorf("%w to list and watch %s", ErrForbidden, strings.Join(forbidden, ", "))
	}
	return nil
}

func (s *stream) probe(ctx context.Context) error {
	list, err := s.ListWithContext(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return err
	}
	changes, err := s.WatchWithContext(ctx, metav1.ListOptions{ResourceVersion: list.(metav1.ListInterface).GetResourceVersion()})
	if err == nil {
		changes.Stop()
	}
	return err
}

func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// Run passes each change on until the context ends, and a [kube.EndOfList] after each list. Before that
// it tells missed of the time that the list skips, as it does of a long lag, unless the kind is lossy anyway.
// Deliver must not keep a pod, as [Receiver] says.
func (w *Watcher) Run(ctx context.Context, deliver func(kube.Change), missed func(kind string, from, until time.Time)) {
	var running sync.WaitGroup
	// The Leases come first, so that each kubelet's clock is known when its stamps arrive.
	others, clocksKnown := context.WithCancel(ctx)
	defer clocksKnown()
	if !slices.ContainsFunc(w.streams, func(s *stream) bool { return s.heartbeats }) {
		clocksKnown()
	}
	for _, s := range w.streams {
		gap := func(from, until time.Time) {
			if !s.lossy {
				missed(s.kind, from, until)
			}
		}
		listed := func(l List) {
			if apierrors.IsForbidden(l.Absent) {
				s.log.Warn("no permission to list and watch this resource; " + s.without)
			} else if l.Absent != nil {
				s.log.Info("not installed; it is picked up if it appears")
			}
			gap(l.MissedSince, l.Ended)
			deliver(kube.EndOfList(l.Kind, l.Began, l.Ended))
			clocksKnown()
		}
		running.Go(func() {
			if !s.heartbeats {
				<-others.Done()
			}
			s.run(ctx, Receiver{deliver, listed, gap})
		})
	}
	running.Wait()
}

// Follow does the same for a custom resource that the model does not read, and that may be missing or
// out of bounds.
func Follow(ctx context.Context, name string, objects cache.ListerWatcherWithContext, log *slog.Logger, to Receiver) {
	s := &stream{
		resource: resource{ListerWatcherWithContext: objects, name: name, absentIf: isMissingOrForbidden, lossy: true},
		log:      log.With("resource", name), server: new(server),
	}
	s.run(ctx, to)
}

// Current returns nil while the view of the cluster can be trusted. Events do not count: they are
// lossy at the best of times.
func (w *Watcher) Current() error {
	for _, s := range w.streams {
		switch caughtUp := s.caughtUp.Load(); {
		case s.lossy:
		case caughtUp == nil:
			return fmt.Errorf("%s are waiting to be listed", s.name)
		case time.Since(*caughtUp) > staleAfter:
			return fmt.Errorf("the watch of %s was last current %s ago", s.name, time.Since(*caughtUp).Round(time.Second))
		}
	}
	return nil
}
