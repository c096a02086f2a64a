package archive

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/internal/ledger"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/tracing"
)

// Client is what the archive asks of the API server.
type Client interface {
	Get(context.Context, string, metav1.GetOptions) (*v1alpha1.NodeDisruption, error)
	Create(context.Context, *v1alpha1.NodeDisruption, metav1.CreateOptions) (*v1alpha1.NodeDisruption, error)
	Update(context.Context, *v1alpha1.NodeDisruption, metav1.UpdateOptions) (*v1alpha1.NodeDisruption, error)
	Delete(context.Context, string, metav1.DeleteOptions) error
	EachMetadata(context.Context, func(*metav1.PartialObjectMetadata)) error
	ListWatch() *cache.ListWatch
}

// Options configure an [Archive].
type Options struct {
	Client Client
	Ledger *ledger.Ledger
	Log    *slog.Logger
	// Sender may be nil.
	Sender     *tracing.Sender
	Retention  time.Duration
	MaxRecords int
	// Installation is the namespace in which replicas elect a leader. It is empty for a `run` that is on its own.
	Installation string
	Leads        func() bool
	// OtherLed is when another replica was last seen to lead.
	OtherLed func() time.Time
	// Closed is given each obituary that this process closed.
	Closed func(*rules.Obituary)
}

// Archive is safe for concurrent use.
type Archive struct {
	Options
	throttle *throttle
	outbox   *outbox

	// loaded is true once the records were listed or found absent, and present if there can be any.
	loaded, present atomic.Bool
	// guest is true if the records are another nodeobit's business, and wrote once one was written.
	guest, wrote atomic.Bool
	count        atomic.Int64
	// parked is the size of the closed records that wait in memory because writes fail.
	parked atomic.Int64
	// salt tells this process's span IDs from another's, where no record says what that one sent.
	salt       string
	warnOldCRD sync.Once

	mutex       sync.Mutex
	disruptions map[string]*disruption // by trace ID
}

// disruption is what the archive knows of one whose record is open, or that the ledger still has.
// Its lock is held during a write.
type disruption struct {
	sync.Mutex
	state state
	// stored is the record as it was last stored, without its summary and obituary. It has no UID while the cluster has none.
	stored v1alpha1.NodeDisruption
	// final is the closed record, without its spans, from when the obituary is final until that is stored.
	final *v1alpha1.NodeDisruption
	// obituaryHash is that of the closed record. Marking it as done leaves the obituary as it is, which need not be read again.
	obituaryHash uint64
	// parked is its share of [Archive.parked].
	parked int64
	// closedAt is when a follower first saw it closed.
	closedAt time.Time
	pace

	// These need no lock, so that a slow write delays no controller.
	emitted emitted
	receipt *tracing.Receipt
	// inLedger is when the ledger last had the disruption, in Unix seconds.
	inLedger atomic.Int64
}

// New returns an archive that has not yet touched the cluster.
func New(options Options) *Archive {
	return &Archive{
		Options: options, throttle: newThrottle(), outbox: newOutbox(), disruptions: map[string]*disruption{},
		salt: rand.Text(),
	}
}

// Loaded returns nil once the records were read. A verdict before then could contradict them.
func (a *Archive) Loaded() error {
	if !a.loaded.Load() && !a.guest.Load() {
		return errors.New("the records are not read yet")
	}
	return nil
}

// StandAside has the archive leave the records alone from now on, and work from memory.
func (a *Archive) StandAside(reason string) {
	if !a.guest.Swap(true) {
		a.Log.Warn("keeping no records; working from memory", "reason", reason)
		recordsAvailable.Set(0)
		a.outbox.keepOnlyUnstored()
	}
}

func (a *Archive) available() bool { return a.present.Load() && !a.guest.Load() }

func (a *Archive) inMemory(d *disruption) bool { return !a.available() || d.state.isForeign() }

// track returns the disruption, which it adds if it is new.
func (a *Archive) track(traceID string) *disruption {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	d := a.disruptions[traceID]
	if d == nil {
		d = &disruption{receipt: &tracing.Receipt{}}
		a.disruptions[traceID] = d
	}
	d.inLedger.Store(time.Now().Unix())
	return d
}

func (a *Archive) lookUp(traceID string) *disruption {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.disruptions[traceID]
}

func (a *Archive) all() map[string]*disruption {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return maps.Clone(a.disruptions)
}

func (a *Archive) forget(traceID string) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	delete(a.disruptions, traceID)
}

// withLinks relates a disruption to the others that the ledger still has.
func (a *Archive) withLinks(o rules.Obituary) *rules.Obituary {
	o.Links = slices.Clone(o.Links)
	var related []*lifecycle.Disruption
	for _, other := range a.Ledger.Outlines() {
		near := other.Start.Sub(o.Start).Abs() <= lifecycle.Tolerance
		replaces := slices.Contains(o.Replacements, other.Claim) || slices.Contains(other.Replacements, o.Claim)
		if (near || replaces) && other.TraceID != o.TraceID {
			related = append(related, &other.Disruption)
		}
	}
	tracker.RelateTo(&o.Disruption, related)
	return &o
}
