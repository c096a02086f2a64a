package enforcer

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

const (
	leaseDuration = 15 * time.Second
	renewDeadline = 10 * time.Second
	renewEvery    = 2 * time.Second
	// leaseTimeout lets a renewal that hangs be tried again within the deadline.
	leaseTimeout = 4 * time.Second
)

var leaderGauge = metric.Leader.NewGauge(metrics.Registry)

// election says when this replica leads. The manager's own would end the process with the lead, and
// so throw away what only memory holds whenever the API server restarts.
type election struct {
	leases coordinationv1.CoordinationV1Interface

	mutex sync.Mutex
	// term ends with the lead; it is nil before the first. next is closed when another begins.
	term context.Context
	next chan struct{}
	// otherRenewed is when another replica was last seen to renew the Lease.
	otherRenewed time.Time
}

func newElection(config *rest.Config) (*election, error) {
	config = rest.CopyConfig(config)
	config.Timeout = leaseTimeout
	leases, err := coordinationv1.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("making the API client: %w", err)
	}
	return &election{leases: leases, next: make(chan struct{})}, nil
}

// current returns the term if this replica leads, and a channel that is closed when the next begins.
func (el *election) current() (context.Context, <-chan struct{}) {
	el.mutex.Lock()
	defer el.mutex.Unlock()
	if el.term == nil || el.term.Err() != nil {
		return nil, el.next
	}
	return el.term, el.next
}

func (el *election) begin(term context.Context) {
	el.mutex.Lock()
	defer el.mutex.Unlock()
	close(el.next)
	el.term, el.next = term, make(chan struct{})
	leaderGauge.Set(1)
	context.AfterFunc(term, func() { leaderGauge.Set(0) })
}

// asLeader runs the function, if this replica leads, under a context that also ends with the lead.
func (el *election) asLeader(ctx context.Context, run func(context.Context)) {
	term, _ := el.current()
	if term == nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(term, cancel)()
	run(ctx)
}

// eachTerm runs the function once in each term, until the context ends.
func (el *election) eachTerm(ctx context.Context, run func(context.Context)) {
	for {
		term, next := el.current()
		if term != nil {
			el.asLeader(ctx, run)
		}
		select {
		case <-ctx.Done():
			return
		case <-next:
		}
	}
}

func (el *election) otherLed() time.Time {
	el.mutex.Lock()
	defer el.mutex.Unlock()
	return el.otherRenewed
}

// observedLock tells the election of other replicas' renewals, which the elector keeps to itself.
type observedLock struct {
	resourcelock.Interface
	election *election
	// last is when the Lease was last read, and renewed what it said then.
	last, renewed time.Time
}

func (l *observedLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	asked := time.Now()
	lease, raw, err := l.Interface.Get(ctx)
	if err != nil {
		return nil, nil, err
	}
	if lease.HolderIdentity != l.Identity() && !lease.RenewTime.Time.Equal(l.renewed) {
		// Its stamp is another machine's clock. By ours, it was written after the read before this one.
		l.election.mutex.Lock()
		l.election.otherRenewed = l.last
		l.election.mutex.Unlock()
	}
	l.last, l.renewed = asked, lease.RenewTime.Time
	return lease, raw, nil
}

// campaign stands for the lead until the context ends, and then hands it over.
func (e *Enforcer) campaign(ctx context.Context) error {
	if !e.options.LeaderElection {
		e.election.begin(ctx)
		return nil
	}
	host, _ := os.Hostname() // only for people to read
	log := e.options.Log.With("lease", e.options.Namespace+"/"+kube.LeaderLease)
	lock := &resourcelock.LeaseLock{
		LeaseMeta: metav1.ObjectMeta{Namespace: e.options.Namespace, Name: kube.LeaderLease}, Client: e.election.leases,
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + rand.Text()[:8]},
	}
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock:          &observedLock{Interface: lock, election: e.election},
		LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: renewEvery,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(term context.Context) {
				log.Info("took the lead")
				e.election.begin(term)
			},
			OnStoppedLeading: func() {},
		},
	})
	if err != nil {
		return fmt.Errorf("setting up leader election: %w", err)
	}
	for elector.Run(ctx); ctx.Err() == nil; elector.Run(ctx) {
		log.Warn("lost the lead; following until it can be had again")
	}
	if elector.IsLeader() {
		if err := handOver(context.WithoutCancel(ctx), lock); err != nil {
			log.Warn("cannot hand the lead over; it will run out", "error", err)
		}
	}
	return nil
}

// handOver frees the Lease. The elector's own release would also follow a failed renewal, and keep the
// term going while it waits for a server that does not answer.
func handOver(ctx context.Context, lock resourcelock.Interface) error {
	ctx, cancel := context.WithTimeout(ctx, leaseTimeout)
	defer cancel()
	lease, _, err := lock.Get(ctx)
	if err != nil || lease.HolderIdentity != lock.Identity() {
		return err
	}
	lease.HolderIdentity = ""
	return lock.Update(ctx, *lease)
}
