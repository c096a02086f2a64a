package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	apiwatch "k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/enforcer/internal/codec"
	"github.com/nodeobit/nodeobit/enforcer/internal/paged"
	"github.com/nodeobit/nodeobit/internal/delay"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

const (
	// A quiet watch looks like a hung one, so the server is asked to end each after watchTime. It does so
	// whatever is still queued. Nothing was if the watch ended in quiet, or with the bookmark that the
	// server queues lastCall before the end.
	watchTime  = 15 * time.Second
	lastCall   = 2 * time.Second
	overdue    = 5 * time.Second
	staleAfter = 2*watchTime + overdue
	// A watch with fewer changes than flood was working off no backlog, even if a busy server dropped its bookmark.
	flood = 500
	// heartbeatSample is how many Leases are listed after each of their watches, to see that it is not behind.
	heartbeatSample = 100
	// Events are watched in etcd itself, where a new watch costs more.
	lossyWatchTime = 5 * time.Minute
	// A watch that resumes delivers what it missed late, and the model dates some changes by their arrival.
	// After a longer break than this, it is truer to list again and call the break a gap.
	longestBreak = 3 * time.Second
	// absentPoll is how often to look for a custom resource that is not installed.
	absentPoll = 5 * time.Second
	firstRetry = 250 * time.Millisecond
	lastRetry  = 8 * time.Second
)

var (
	errCutShort = errors.New("the watch ended early")
	// errBehind is a watch that ended with changes still to come. The server cuts off a reader that falls behind in a burst.
	errBehind = errors.New("the watch is behind")
)

// List describes a complete list, whose objects have been delivered.
type List struct {
	Kind         string
	Began, Ended time.Time
	// MissedSince is when changes were last followed; zero for the first list.
	MissedSince time.Time
	// Absent says why there is no such resource to list, and is nil if there is.
	Absent error
}

// Receiver takes what is seen: in order within a kind, and concurrently across kinds.
type Receiver struct {
	// Changed must not keep a pod, or its lists and maps: the next one is decoded into them.
	Changed func(kube.Change)
	Listed  func(List)
	// Lagged, if set, is told of a time in which changes came too late to be dated by their arrival.
	Lagged func(from, until time.Time)
}

// server is what the streams have learnt of the API server between them.
type server struct {
	// contact is when any last heard from it.
	contact atomic.Pointer[time.Time]
	// bookmarks is true once it has sent one. Without its watch cache it never does.
	bookmarks atomic.Bool
}

// stream lists one resource, and then watches it from there.
type stream struct {
	resource
	log *slog.Logger
	// caughtUp is nil while a list is needed.
	caughtUp atomic.Pointer[time.Time]
	server   *server
	// heard is when this stream last heard from the server.
	heard time.Time
	// lost is when the present break began; zero if there is none.
	lost time.Time
	// version is where the next watch starts; empty until there is a list to start from.
	version        string
	listed, absent bool
	// behind is true from a watch that ended with a backlog until one that did not.
	behind bool
	// written is the latest version that a list showed when the last watch ended, if the resource has heartbeats.
	written string
	// pod is where each pod is decoded.
	pod corev1.Pod
}

func (s *stream) run(ctx context.Context, to Receiver) {
	retry := firstRetry
	for ctx.Err() == nil {
		step := s.watch
		if s.version == "" {
			step = s.list
		}
		err, pause := step(ctx, to), time.Duration(0)
		switch {
		case ctx.Err() != nil:
		case errors.Is(err, errBehind):
			s.behind = true // and no pause, which would add to the backlog
		case err == nil:
			s.behind = false
			s.caughtUp.Store(new(s.hear()))
			if retry = firstRetry; s.absent {
				pause = absentPoll
			}
		default:
			if s.lost.IsZero() {
				retry = firstRetry
			}
			if retry > firstRetry { // once is routine
				s.log.Warn("cannot follow the cluster", "error", err)
			}
			pause, retry = wait.Jitter(retry, 0.5), min(2*retry, lastRetry)
			s.fail(err, time.Now().Add(pause))
		}
		delay.For(ctx, pause)
	}
}

func (s *stream) hear() time.Time {
	s.heard, s.lost = time.Now(), time.Time{}
	s.server.contact.Store(new(s.heard))
	return s.heard
}

// fail decides whether the watch can go on where it was.
func (s *stream) fail(err error, nextTry time.Time) {
	if s.lost.IsZero() {
		s.lost = s.heard
		// A quiet watch that was cut worked for as long as the others did. One that hung may not have.
		if contact := s.server.contact.Load(); contact != nil && !errors.Is(err, context.DeadlineExceeded) {
			s.lost = *contact
		}
	}
	expired := apierrors.IsResourceExpired(err) || apierrors.IsGone(err) ||
		apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge)
	if expired || s.isAbsent(err) || !s.lossy && nextTry.Sub(s.lost) > longestBreak {
		s.version = ""
		if caughtUp := s.caughtUp.Swap(nil); s.behind && caughtUp != nil {
			s.lost = *caughtUp // what came since was late, and the rest of the backlog is lost
		}
	}
}

func (s *stream) endList(to Receiver, began time.Time, absent error) {
	list := List{Kind: s.kind, Began: began, Ended: time.Now(), Absent: absent}
	if s.listed {
		list.MissedSince = lifecycle.Earliest(s.lost, began)
	}
	s.listed, s.absent = true, absent != nil
	to.Listed(list)
}

func (s *stream) list(ctx context.Context, to Receiver) error {
	began := time.Now() // every page shows the cluster as it was then
	var malformed error
	version, err := paged.Each(ctx, s.ListWithContext, metav1.ListOptions{}, func(item runtime.Object) {
		if object, err := s.decoded(item); err != nil {
			malformed = err
		} else {
			to.Changed(changeOf(apiwatch.Added, object, began))
		}
	})
	switch err = cmp.Or(err, malformed); {
	case err == nil:
		s.version, s.written = version, ""
		s.endList(to, began, nil)
	case !s.isAbsent(err):
		return err
	case !s.absent:
		s.endList(to, began, err)
	}
	return nil
}

func (s *stream) watch(ctx context.Context, to Receiver) error {
	lasts, began := watchTime, time.Now()
	if s.lossy {
		lasts = lossyWatchTime
	}
	ctx, cancel := context.WithTimeout(ctx, lasts+overdue)
	defer cancel()
	events, err := s.WatchWithContext(ctx, metav1.ListOptions{
		ResourceVersion: s.version, AllowWatchBookmarks: true, TimeoutSeconds: new(int64(lasts.Seconds())),
	})
	if err != nil {
		return err
	}
	defer events.Stop()
	var lastChange time.Time
	changes, bookmarked := 0, false
	for event := range events.ResultChan() {
		if event.Type == apiwatch.Error {
			return apierrors.FromObject(event.Object)
		}
		object, err := s.decoded(event.Object)
		if err != nil {
			return err
		}
		s.version = object.GetResourceVersion()
		if seen := s.hear(); event.Type == apiwatch.Bookmark {
			bookmarked = true
			s.server.bookmarks.Store(true)
		} else {
			to.Changed(changeOf(event.Type, object, seen))
			changes, lastChange = changes+1, time.Now()
		}
	}
	early, busy := time.Since(began) < lasts-time.Second, time.Since(lastChange) < lastCall
	switch {
	case busy && (early || ctx.Err() != nil || changes >= flood && s.server.bookmarks.Load() && !bookmarked):
		return errBehind
	case early:
		return errCutShort
	case ctx.Err() != nil:
		return ctx.Err()
	}
	if s.heartbeats && s.cacheLags(ctx) {
		return errBehind
	}
	if since := *s.caughtUp.Load(); to.Lagged != nil && time.Since(since) > staleAfter {
		to.Lagged(since, time.Now())
	}
	return nil
}

// cacheLags reports whether the watch has yet to deliver what was stored before it began. An API server whose
// cache lags behind etcd ends its watches on time, but a list is consistent.
func (s *stream) cacheLags(ctx context.Context) bool {
	lags := isOlder(s.version, s.written)
	page, err := s.ListWithContext(ctx, metav1.ListOptions{Limit: heartbeatSample})
	if err != nil {
		// The server refuses a consistent list when it cannot bring its cache up to date.
		return lags || apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge)
	}
	_ = meta.EachListItem(page, func(object runtime.Object) error {
		if version := object.(metav1.Object).GetResourceVersion(); s.written == "" || isOlder(s.written, version) {
			s.written = version
		}
		return nil
	})
	return lags
}

func isOlder(version, other string) bool {
	order, err := resourceversion.CompareResourceVersion(version, other)
	return err == nil && order < 0
}

func (s *stream) decoded(object runtime.Object) (kube.Object, error) {
	switch object := object.(type) {
	case *codec.EncodedPod:
		return &s.pod, object.DecodeInto(&s.pod)
	case kube.Object:
		return object, nil
	}
	return nil, fmt.Errorf("the server sent a %T among the %s", object, s.name)
}

func changeOf(kind apiwatch.EventType, object kube.Object, seen time.Time) kube.Change {
	return kube.Change{Seen: seen, Type: kind, Object: object, Source: lifecycle.Source{Watched: true}}
}
