package action

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/enforcer/internal/clusterstate"
	"github.com/nodeobit/nodeobit/enforcer/internal/write"
	"github.com/nodeobit/nodeobit/internal/apiclient"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/rules/surge"
)

// Leftovers hands back the pods that were surged before surge was turned off. It waits until each hold is over, since another
// nodeobit may still have surge on.
type Leftovers struct {
	env  Env
	mu   sync.Mutex
	pods map[types.UID]clusterstate.HeldPod
}

// NewLeftovers returns one that has seen nothing.
func NewLeftovers(client apiclient.Interface, log *slog.Logger, report func(lifecycle.Subject, lifecycle.Action)) *Leftovers {
	return &Leftovers{env: Env{Client: client, Path: undoPath(log, report)}, pods: map[types.UID]clusterstate.HeldPod{}}
}

// See takes a change.
func (l *Leftovers) See(c kube.Change, _ lifecycle.Observation) {
	pod, isPod := c.Object.(*corev1.Pod)
	if !isPod {
		return
	}
	held, isHeld := clusterstate.HeldPodOf(pod)
	l.mu.Lock()
	defer l.mu.Unlock()
	if isHeld && c.Type != watch.Deleted {
		l.pods[pod.UID] = held
	} else {
		delete(l.pods, pod.UID)
	}
}

// Run returns when the context ends.
func (l *Leftovers) Run(ctx context.Context) { wait.UntilWithContext(ctx, l.handBackDue, time.Second) }

func (l *Leftovers) handBackDue(ctx context.Context) {
	l.mu.Lock()
	pods := slices.Collect(maps.Values(l.pods))
	l.mu.Unlock()
	for _, held := range pods {
		if time.Since(held.Hold.Until) < surge.HandBackAfter {
			continue
		}
		w := l.env.handBack(held, "surge is off")
		confirm := w.Confirm
		w.Confirm = func(ctx context.Context) (write.Request, error) {
			request, err := confirm(ctx)
			if request == nil && err == nil { // it went while nothing watched
				l.forget(held)
			}
			return request, err
		}
		l.env.Path.Do(ctx, w)
	}
	l.env.Path.Prune(time.Now())
}

func (l *Leftovers) forget(held clusterstate.HeldPod) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pods[held.UID] == held {
		delete(l.pods, held.UID)
	}
}
