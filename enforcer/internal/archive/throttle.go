package archive

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodeobit/nodeobit/internal/delay"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	writesPerSecond = 60
	// Nodes fail together when the API server is ill, so the records of nodes that failed go far slower.
	failureWritesPerSecond = 4
	failureBurst           = 12
	firstPause             = time.Second
	longestPause           = 30 * time.Second
	// giveUpAfter is for how long all writes must fail before closed disruptions are parked.
	giveUpAfter = 2 * time.Minute
)

// throttle limits all writes together. A write that it refuses is not queued: it is made later, from
// the state at that time.
type throttle struct {
	all, failures *rate.Limiter

	mutex  sync.Mutex
	pause  time.Duration
	resume time.Time
	// trouble is since when every write has failed.
	trouble time.Time
}

func newThrottle() *throttle {
	return &throttle{all: rate.NewLimiter(writesPerSecond, writesPerSecond), failures: rate.NewLimiter(failureWritesPerSecond, failureBurst)}
}

// allow leaves half of each allowance to the essential writes, which open and close records.
func (t *throttle) allow(o *rules.Obituary, essential bool, now time.Time) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	has := func(l *rate.Limiter, n int) bool {
		if !essential {
			n += l.Burst() / 2
		}
		return l.TokensAt(now) >= float64(n)
	}
	cost := 0
	if o.FailedFirst {
		if cost = 1; o.Closed {
			cost = 2 // pays for the write that marks it sent, which then need not delay the outbox
		}
	}
	if now.Before(t.resume) || !has(t.all, 1) || cost > 0 && !has(t.failures, cost) {
		return false
	}
	return t.all.AllowN(now, 1) && t.failures.AllowN(now, cost)
}

// wait is for the writes that have a goroutine to themselves.
func (t *throttle) wait(ctx context.Context) error {
	t.mutex.Lock()
	resume := t.resume
	t.mutex.Unlock()
	delay.For(ctx, time.Until(resume))
	return t.all.Wait(ctx)
}

// note counts a write, and pauses all of them while the server is in trouble.
func (t *throttle) note(err error, now time.Time) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if err == nil {
		recordWrites.WithLabelValues(writeDone).Inc()
		t.pause, t.trouble = 0, time.Time{}
		return
	}
	recordWrites.WithLabelValues(writeFailed).Inc()
	if !isOutdated(err) && !now.Before(t.resume) {
		t.pause = min(max(2*t.pause, firstPause), longestPause)
		t.resume, t.trouble = now.Add(t.pause), lifecycle.Earliest(t.trouble, now)
	}
}

func (t *throttle) hopeless(now time.Time) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.pause == longestPause && now.Before(t.resume) && now.Sub(t.trouble) > giveUpAfter
}

// isOutdated picks the errors that say that the record is not as it was last seen.
func isOutdated(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
}
