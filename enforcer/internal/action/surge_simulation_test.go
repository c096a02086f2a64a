package action

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/nodeobit/nodeobit/enforcer/internal/clusterstate"
	"github.com/nodeobit/nodeobit/enforcer/internal/ledger"
	"github.com/nodeobit/nodeobit/internal/apiclient"
	"github.com/nodeobit/nodeobit/internal/delay"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

var seeds = flag.Int("seeds", 150, "how many seeds each simulation of surge tries")

const simulatedNodes = 4

// simulation runs the real action on two replicas, each with watches that lag by their own amounts.
type simulation struct {
	*simulatedCluster
	t       *testing.T
	ctx     context.Context
	client  apiclient.Interface
	running sync.WaitGroup
	// servers has nil for a replica that is down. The first that is up leads.
	servers [2]*simulatedReplica
}

type simulatedReplica struct {
	Env
	kill context.CancelFunc
}

// noDisruptions is the ledger of nodes that are only cordoned.
type noDisruptions struct{ Ledger }

func (noDisruptions) Of(lifecycle.Machine) []ledger.Verdict { return nil }

func simulate(t *testing.T, play func(*simulation)) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				random := rand.New(rand.NewPCG(seed, 0))
				ctx, stop := context.WithCancel(t.Context())
				s := &simulation{simulatedCluster: newSimulatedCluster(random, 1+random.Int32N(3), simulatedNodes), t: t, ctx: ctx}
				s.isLocked = random.IntN(4) == 0
				var err error
				s.client, err = apiclient.New(&rest.Config{
					Host: "http://cluster.test", Transport: s.simulatedCluster, QPS: -1, ContentConfig: rest.ContentConfig{ContentType: "application/json"},
				})
				require.NoError(t, err)
				defer s.running.Wait()
				defer stop()
				s.every(ctx, 250*time.Millisecond, func() { s.do(s.control) })
				time.Sleep(3 * time.Minute) // so that its pods are not new
				s.start(0)
				s.start(1)
				play(s)
			})
		})
	}
}

func (s *simulation) do(change func()) {
	s.Lock()
	defer s.Unlock()
	change()
}

func (s *simulation) every(ctx context.Context, interval time.Duration, do func()) {
	s.running.Go(func() {
		for delay.For(ctx, interval) {
			do()
		}
	})
}

// watch lists at once, and then delivers each kind in order and late.
func (s *simulation) watch(ctx context.Context, see func(kube.Change, lifecycle.Observation)) {
	deliver := func(c kube.Change) {
		c.Seen = time.Now()
		if o, err := story.Translator.Translate(c); assert.NoError(s.t, err) {
			see(c, o)
		}
	}
	var listed int
	s.do(func() {
		listed = len(s.log)
		for _, object := range s.objects {
			deliver(kube.Change{Type: watch.Added, Object: object})
		}
	})
	for _, isOfPods := range []bool{true, false} {
		next := listed
		s.every(ctx, s.between(50*time.Millisecond, 900*time.Millisecond), func() {
			var changes []kube.Change
			s.do(func() { changes, next = s.log[next:], len(s.log) })
			for _, c := range changes {
				if _, isPod := c.Object.(*corev1.Pod); isPod == isOfPods {
					deliver(c)
				}
			}
		})
	}
}

func (s *simulation) start(i int) {
	ctx, kill := context.WithCancel(s.ctx)
	r := &simulatedReplica{kill: kill, Env: Env{
		Client: s.client, Ledger: noDisruptions{}, Lookups: &lookups{protected: []string{shop}}, Index: clusterstate.New(clusterstate.Scope{}),
		Current: func() error { return nil }, Paused: func() string { return "" }, Settings: rules.DefaultSettings(),
		Path: undoPath(slog.New(slog.DiscardHandler), func(lifecycle.Subject, lifecycle.Action) {}),
	}}
	r.Path.WhyNot, r.Settings.SurgeLimit = r.Index.Excluded, 90*time.Second
	action := Surge(r.Env)
	s.watch(ctx, r.Index.See)
	s.running.Go(func() { action.(Shared).Run(ctx) })
	s.every(ctx, time.Second, func() {
		if up := s.up(); len(up) > 0 && up[0] == r {
			for _, node := range action.Pending() {
				action.Reconcile(ctx, node)
			}
		}
	})
	s.do(func() { s.servers[i] = r })
}

func (s *simulation) up() (up []*simulatedReplica) {
	s.do(func() {
		up = slices.DeleteFunc(slices.Clone(s.servers[:]), func(r *simulatedReplica) bool { return r == nil })
	})
	return up
}

func (s *simulation) kill(i int) {
	s.do(func() {
		if r := s.servers[i]; r != nil {
			r.kill()
			s.servers[i] = nil
		}
	})
}

// drain cordons the node and evicts its pods, each through any replica, until it is given up.
func (s *simulation) drain(node string) (giveUp context.CancelFunc) {
	ctx, giveUp := context.WithCancel(s.ctx)
	var pods []*corev1.Pod
	s.do(func() {
		s.cordon(node, true)
		pods = slices.DeleteFunc(allOf[*corev1.Pod](s.simulatedCluster), func(p *corev1.Pod) bool { return p.Spec.NodeName != node })
	})
	for _, pod := range pods {
		s.running.Go(func() {
			for wait := s.between(time.Millisecond, 50*time.Millisecond); delay.For(ctx, wait); wait = min(2*wait, 10*time.Second) {
				up := s.up()
				name := types.NamespacedName{Namespace: shop, Name: pod.Name}
				if len(up) == 0 || up[s.between(0, time.Duration(len(up)))].WhyHold(name, pod.UID, false) == "" {
					s.do(func() { s.evict(pod.Name) })
				}
			}
		})
	}
	return giveUp
}

// drainAllButOne begins within a moment, or one well after another.
func (s *simulation) drainAllButOne() (giveUps []context.CancelFunc) {
	apart := []time.Duration{20 * time.Millisecond, time.Second, 20 * time.Second}[s.between(0, 3)]
	for i := range simulatedNodes - 1 {
		time.Sleep(s.between(0, apart))
		giveUps = append(giveUps, s.drain(fmt.Sprint("node-", i)))
	}
	return giveUps
}

func (s *simulation) assertTidy() {
	s.Lock()
	defer s.Unlock()
	pods := allOf[*corev1.Pod](s.simulatedCluster)
	assert.Len(s.t, pods, max(s.replicas(), 0))
	for _, pod := range pods {
		assert.Equal(s.t, ownedBy("ReplicaSet", s.revision), pod.OwnerReferences, pod.Name)
		assert.Empty(s.t, pod.Annotations, pod.Name)
	}
}

func TestNoRaceOfDrainsAndReplicasTakesTheLastReadyPod(t *testing.T) {
	simulate(t, func(s *simulation) {
		s.running.Go(func() { // one replica restarts at any moment
			i := int(s.between(0, 2))
			time.Sleep(s.between(0, 15*time.Second))
			s.kill(i)
			time.Sleep(s.between(0, 15*time.Second))
			s.start(i)
		})
		s.drainAllButOne()
		time.Sleep(3 * time.Minute)
		s.assertTidy()
		s.do(func() {
			assert.Zero(s.t, s.outages)
			for _, pod := range allOf[*corev1.Pod](s.simulatedCluster) {
				assert.False(s.t, s.isCordoned(pod.Spec.NodeName), "%s was never let go", pod.Name)
			}
		})
	})
}

func TestEveryPodEndsOwnedByItsReplicaSetOrGone(t *testing.T) {
	simulate(t, func(s *simulation) {
		giveUps := s.drainAllButOne()
		for range 4 {
			time.Sleep(s.between(0, 6*time.Second))
			s.upset(giveUps)
		}
		s.kill(0)
		s.kill(1)
		for _, giveUp := range giveUps[:s.between(0, simulatedNodes)] {
			giveUp()
		}
		time.Sleep(s.between(time.Second, 40*time.Second))
		report := func(lifecycle.Subject, lifecycle.Action) {}
		switch s.between(0, 3) {
		case 0: // it comes back
			s.start(0)
		case 1: // it comes back with surge off
			leftovers := NewLeftovers(s.client, slog.New(slog.DiscardHandler), report)
			s.watch(s.ctx, leftovers.See)
			s.running.Go(func() { leftovers.Run(s.ctx) })
		default: // it is uninstalled
			require.NoError(s.t, Cleanup{Client: s.client, Actions: []rules.ActionName{rules.Surge.Name}, Report: report}.Run(s.ctx))
		}
		time.Sleep(150 * time.Second)
		s.do(func() { s.isBroken = false })
		time.Sleep(150 * time.Second)
		s.assertTidy()
	})
}

// upset does one of the things that can happen in the middle of a surge.
func (s *simulation) upset(giveUps []context.CancelFunc) {
	node, replica, replicas := int(s.between(0, simulatedNodes-1)), int(s.between(0, 2)), int32(s.between(0, 4))
	isDeleted := func() bool { return s.replicas() < 0 }
	switch s.between(0, 7) {
	case 0:
		giveUps[node]()
		s.do(func() { s.cordon(fmt.Sprint("node-", node), false) })
	case 1:
		s.do(func() { s.isBroken = true })
	case 2:
		s.do(func() { s.revision += "b" })
	case 3:
		s.do(func() {
			if !isDeleted() {
				s.scale(replicas)
			}
		})
	case 4:
		s.do(func() {
			if !isDeleted() && replicas == 0 {
				s.remove(s.objects["Deployment/web"])
			}
		})
	case 5:
		s.kill(replica)
	default:
		s.kill(replica)
		s.start(replica)
	}
}
