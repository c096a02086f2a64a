// Package write is the one way in which an action changes the cluster, and the switches that stop it.
package write

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodeobit/nodeobit/internal/tight"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	timeLimit = 10 * time.Second
	// settleTime lets the watches show a write before it may be made again.
	settleTime = 10 * time.Second
	// A controller can ask every second, so these set the pace of reads as well as of writes.
	firstRetry   = 250 * time.Millisecond
	refusedRetry = 5 * time.Second
	failedRetry  = 30 * time.Second
	// memory is how long a write is remembered once nobody asks for it.
	memory = time.Minute
	// longestReason keeps a server's message from swelling the record.
	longestReason = 300
)

// Results that no obituary shows.
const (
	// Conflict means that the object changed after it was read.
	Conflict lifecycle.ActionResult = "conflict"
	// Needless means that there was nothing to do, or that it is too soon to try again.
	Needless lifecycle.ActionResult = "needless"
)

// Write is one change that an action wants. It may be asked for again and again.
type Write struct {
	Action rules.Action
	About  lifecycle.Subject
	// What says what it does, as a command. It defaults to the action's.
	What string
	// Occasion tells apart writes that read the same, in two disruptions of one node. Target does so
	// within one, and those are reported as one.
	Occasion, Target string
	// Undo marks the removal of a mark of ours, which no pause or scope stops.
	Undo bool
	// IsRecord marks a write of one of nodeobit's own records, which none stops either.
	IsRecord bool
	// Once marks a write that is not repeated, even if someone reverts it.
	Once bool
	// IsSeen marks a write whose object is its own report, so that only its failure is reported.
	IsSeen bool
	// Confirm reads the cluster afresh. It returns the request, nil if there is nothing to do, or a [Refusal].
	Confirm func(context.Context) (Request, error)
}

// Request is a single API call, guarded by the UID or resourceVersion that was read.
type Request func(context.Context) error

// Refusal is a reason not to write, as opposed to a failure.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Path is safe for concurrent use.
type Path struct {
	Log *slog.Logger
	// WhyNot says why nothing may be done about that node now; empty if it may.
	WhyNot func(node string) string
	// Report takes what became of each write.
	Report func(lifecycle.Subject, lifecycle.Action)
	// Writes counts by action and result.
	Writes *prometheus.CounterVec
	// DryRun confirms each write, and withholds it.
	DryRun bool

	mu sync.Mutex
	// These go by a [key]'s hash, since a mass rotation has thousands.
	attempts map[uint64]attempt
	reported map[uint64]time.Time
}

type key struct {
	action                 rules.ActionName
	about                  lifecycle.Subject
	what, occasion, target string
	result                 lifecycle.ActionResult
}

var keySeed = maphash.MakeSeed()

func (k key) hash() uint64 { return maphash.Comparable(keySeed, k) }

func attemptKey(w *Write) uint64 {
	return key{action: w.Action.Name, about: w.About, what: cmp.Or(w.What, w.Action.What), occasion: w.Occasion, target: w.Target}.hash()
}

type attempt struct {
	asked, notBefore time.Time
	delay            time.Duration
	final            bool
}

// Do makes the write if it is allowed, confirmed and not made already.
func (p *Path) Do(ctx context.Context, w Write) lifecycle.ActionResult {
	if w.What == "" {
		w.What = w.Action.What
	}
	k := attemptKey(&w)
	if !p.ask(k) {
		return Needless
	}
	at, err := p.attempt(ctx, w)
	if ctx.Err() != nil && err != nil {
		return Needless // the lead was lost, or the process is stopping
	}
	result := resultOf(err)
	p.pace(k, result, w.Once)
	p.report(w, at, result, err)
	return result
}

// Finish reports whether a write that is made only once needs no further attempt. If so it forgets the write, which the caller
// must not ask for again.
func (p *Path) Finish(w Write) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	k := attemptKey(&w)
	isFinal := p.attempts[k].final
	if isFinal {
		delete(p.attempts, k)
	}
	return isFinal
}

// Note reports, once, a write that was made elsewhere: the webhook answers on every replica.
func (p *Path) Note(w Write, at time.Time) {
	w.Once = true
	p.report(w, at, lifecycle.ActionDone, nil)
}

// ErrTooSoon is for Confirm to return. The write is then tried again as after a conflict, and not reported.
var ErrTooSoon = errors.New("too soon")

var errNothingToDo = errors.New("nothing to do")

func (p *Path) attempt(ctx context.Context, w Write) (time.Time, error) {
	if err := p.refusal(w); err != nil {
		return time.Now(), err
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	request, err := w.Confirm(ctx)
	at := time.Now()
	switch {
	case err != nil:
		return at, err
	case request == nil:
		return at, errNothingToDo
	case p.DryRun:
		return at, Refusal("dry run")
	}
	if err := p.refusal(w); err != nil { // the reads may have taken seconds
		return at, err
	}
	if err = request(ctx); apierrors.IsNotFound(err) || apierrors.IsAlreadyExists(err) {
		err = errNothingToDo
	}
	return at, err
}

func (p *Path) refusal(w Write) error {
	if w.Undo || w.IsRecord {
		return nil
	}
	if reason := p.WhyNot(w.About.Node); reason != "" {
		return Refusal(reason)
	}
	return nil
}

func resultOf(err error) lifecycle.ActionResult {
	var refusal Refusal
	switch {
	case err == nil:
		return lifecycle.ActionDone
	case errors.Is(err, errNothingToDo):
		return Needless
	case errors.As(err, &refusal):
		return lifecycle.ActionWithheld
	case apierrors.IsConflict(err), errors.Is(err, ErrTooSoon):
		return Conflict
	}
	return lifecycle.ActionFailed
}

// ask reports whether the write may be tried now.
func (p *Path) ask(k uint64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.attempts == nil {
		p.attempts = map[uint64]attempt{}
	}
	a := p.attempts[k]
	a.asked = time.Now()
	p.attempts[k] = a
	return !a.final && !a.asked.Before(a.notBefore)
}

func (p *Path) pace(k uint64, result lifecycle.ActionResult, once bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	a := attempt{asked: time.Now(), delay: max(2*p.attempts[k].delay, firstRetry)}
	wait := settleTime
	switch result {
	case Conflict: // the first is tried again as soon as the change that caused it is seen
		a.delay = min(a.delay, refusedRetry)
		wait = a.delay - firstRetry
	case lifecycle.ActionWithheld:
		a.delay = min(a.delay, refusedRetry)
		wait = a.delay
	case lifecycle.ActionFailed:
		a.delay = min(a.delay, failedRetry)
		wait = a.delay
	default:
		a.delay, a.final = 0, once
	}
	a.notBefore = a.asked.Add(wait)
	p.attempts[k] = a
}

// report counts every request, but passes on and logs an outcome that repeats only once.
func (p *Path) report(w Write, at time.Time, result lifecycle.ActionResult, cause error) {
	if result == Needless {
		return
	}
	k := key{action: w.Action.Name, about: w.About, what: w.What, occasion: w.Occasion, result: result}
	if result == lifecycle.ActionWithheld {
		k.target = cause.Error()
	}
	news := p.isNews(k.hash()) || result == lifecycle.ActionDone && !w.Once
	if requested := result != lifecycle.ActionWithheld && w.Confirm != nil; requested || news {
		p.Writes.WithLabelValues(string(w.Action.Name), string(result)).Inc()
	}
	if !news || result == Conflict {
		return
	}
	action := lifecycle.Action{
		Name: string(w.Action.Name), Step: w.Action.Step, At: at.UTC().Truncate(time.Millisecond), Result: result, Detail: w.What,
	}
	if cause != nil {
		reason := []rune(cause.Error())
		action.Detail += " (" + string(reason[:min(len(reason), longestReason)]) + ")"
	}
	level := slog.LevelInfo
	if result == lifecycle.ActionFailed {
		level = slog.LevelError
	}
	p.Log.Log(context.Background(), level, "action "+string(result), "action", action.Name, "node", w.About.Node, "what", action.Detail)
	if !w.IsSeen || result != lifecycle.ActionDone {
		p.Report(w.About, action)
	}
}

func (p *Path) isNews(k uint64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.reported == nil {
		p.reported = map[uint64]time.Time{}
	}
	_, known := p.reported[k]
	p.reported[k] = time.Now()
	return !known
}

// Prune forgets the writes that nobody asks for any more.
func (p *Path) Prune(now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.attempts, func(_ uint64, a attempt) bool { return now.Sub(a.asked) > memory })
	maps.DeleteFunc(p.reported, func(_ uint64, at time.Time) bool { return now.Sub(at) > memory })
	p.attempts, p.reported = tight.Map(p.attempts), tight.Map(p.reported)
}
