// Package archive keeps each disruption as a NodeDisruption record, and delivers its trace from there.
//
//	        pinned             closed                accepted or refused
//	ledger ────────> open ──────────────> unsent ───────────────────────> done ───> retention
//
// The write that closes a record freezes its obituary, and only what was frozen is sent. That write is
// guarded by the record's version, so one process wins it, and every later attempt sends the same spans.
// Every replica follows the records, and only the leader writes them. Where there can be none, the
// frozen obituary waits in memory instead.
package archive

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/internal/ledger"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/tracing"
)

// Options configure an [Archive].
type Options struct {
	Client *record.Client
	Ledger *ledger.Ledger
	Log    *slog.Logger
	// Sender may be nil.
	Sender     *tracing.Sender
	Retention  time.Duration
	MaxRecords int
	// Installation is the namespace in which replicas elect a leader. It is empty for a `run` that is on its own.
	Installation string
	Leads        func() bool
	// Closed is given each obituary that this process froze.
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

	mutex sync.Mutex
	files map[string]*file // by trace ID
}

// file is what is known of the record of a disruption that is open, or that the ledger still holds.
// Its lock is held during a write.
type file struct {
	sync.Mutex
	// stored is the record's metadata; it has no UID while there is no record.
	stored metav1.ObjectMeta
	closed bool
	// foreign is true if the record must be left as it is.
	foreign bool
	early   *v1alpha1.Obituary
	// closing is the frozen record, until it is known to be stored.
	closing *v1alpha1.NodeDisruption
	pace

	// These are read and set without the lock.
	earlySent, earlyRejected atomic.Bool
	// held is when the ledger last held the disruption, in Unix seconds.
	held atomic.Int64
}

// New returns an archive that has not yet touched the cluster.
func New(options Options) *Archive {
	return &Archive{Options: options, throttle: newThrottle(), outbox: newOutbox(), files: map[string]*file{}}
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

// read also fails for a record that is not this process's to change.
func (a *Archive) read(r *v1alpha1.NodeDisruption) (*rules.Obituary, error) {
	if owner := r.Annotations[v1alpha1.InstallationAnnotation]; owner != "" && a.Installation == "" {
		return nil, fmt.Errorf("the installation in the namespace %q keeps it", owner)
	}
	if _, err := record.ReadEarly(r); err != nil {
		return nil, err
	}
	return record.Read(r)
}

// fileOf makes the file if there is none.
func (a *Archive) fileOf(traceID string) *file {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	f := a.files[traceID]
	if f == nil {
		f = &file{}
		f.held.Store(time.Now().Unix())
		a.files[traceID] = f
	}
	return f
}

func (a *Archive) lookUp(traceID string) *file {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.files[traceID]
}

func (a *Archive) allFiles() map[string]*file {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return maps.Clone(a.files)
}

func (a *Archive) forget(traceID string) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	delete(a.files, traceID)
}

// withLinks relates a disruption to the others that the ledger still holds.
func (a *Archive) withLinks(o rules.Obituary) *rules.Obituary {
	o.Links = slices.Clone(o.Links)
	related := []*lifecycle.Disruption{&o.Disruption}
	for _, other := range a.Ledger.All() {
		near := other.Start.Sub(o.Start).Abs() <= lifecycle.Tolerance
		if other.TraceID != o.TraceID && (near || slices.Contains(o.Replacements, other.Claim) || slices.Contains(other.Replacements, o.Claim)) {
			d := other.Disruption
			d.Links = nil
			related = append(related, &d)
		}
	}
	tracker.Relate(related)
	return &o
}
