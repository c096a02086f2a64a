package scale_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeobit/nodeobit/test/internal/collector"
	"github.com/nodeobit/nodeobit/test/internal/programs"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

const (
	// With its three DaemonSets, a node has 30 pods.
	workloadsPerNode = 27
	renewEvery       = 10 * time.Second
)

// fleet is an API server, and the machines that exist only as objects in its etcd.
type fleet struct {
	store
	cluster *rig.Cluster
	samples *samples
	size    int

	renewals atomic.Int64
	// leases keeps a renewal from bringing a removed Lease back.
	leases  sync.Mutex
	removed map[int]bool
}

func startFleet(b *testing.B) *fleet {
	programs.Etcd.Optimised().Path(b)
	c, etcd := rig.StartBare(b)
	c.InstallRecordCRD()
	c.InstallKarpenterCRDs()
	c.Etcd.Args = append(c.Etcd.Args, "--quota-backend-bytes=8589934592")
	c.Etcd.Stop()
	c.Etcd.Start()
	return &fleet{store: openStore(b, etcd), cluster: c, samples: readSamples(b), removed: map[int]bool{}}
}

func (f *fleet) machine(number int) machine { return machine{f.samples, number, workloadsPerNode} }

// growTo adds machines while the API server is stopped, and starts it with those flags added.
func (f *fleet) growTo(b *testing.B, size int, flags ...string) {
	server := f.cluster.APIServer
	server.Kill()
	var writers errgroup.Group
	writers.SetLimit(8)
	for ; f.size < size; f.size++ {
		m := f.machine(f.size)
		writers.Go(func() error { return f.write(b.Context(), m.objects()) })
	}
	require.NoError(b, writers.Wait())
	server.Args = append(server.Args, flags...)
	server.Launch()
	wait.Within(b, patience, "the API server", server.Ready)
	// It refuses a watch until its cache of that kind is full.
	for _, resource := range []string{"/api/v1/pods", "/api/v1/nodes", "/apis/karpenter.sh/v1/nodeclaims"} {
		wait.Within(b, patience, "the cache of "+resource, func() bool {
			return f.cluster.Clientset.Discovery().RESTClient().Get().AbsPath(resource).Param("watch", "true").
				Param("fieldSelector", "metadata.name=none").Param("resourceVersion", "0").Param("timeoutSeconds", "1").
				Do(b.Context()).Error() == nil
		})
	}
}

// renewLeases renews each machine's Lease every 10 seconds until the step ends. It returns once all are fresh.
func (f *fleet) renewLeases(b *testing.B) {
	const rounds = 200
	renew := func(ctx context.Context, round int) {
		f.leases.Lock()
		defer f.leases.Unlock()
		var leases []client.Object
		for number := round % rounds; number < f.size; number += rounds {
			if !f.removed[number] {
				leases = append(leases, f.machine(number).newLease())
			}
		}
		if err := f.write(context.WithoutCancel(ctx), leases); err != nil {
			b.Error(err)
		}
		f.renewals.Add(int64(len(leases)))
	}
	for round := range rounds {
		renew(b.Context(), round)
	}
	inBackground(b, func(ctx context.Context) {
		for round, start := 0, time.Now(); ctx.Err() == nil; round++ {
			time.Sleep(time.Until(start.Add(time.Duration(round) * renewEvery / rounds)))
			renew(ctx, round)
		}
	})
}

// remove deletes a machine's Lease with those objects.
func (f *fleet) remove(ctx context.Context, m machine, objects ...client.Object) error {
	f.leases.Lock()
	f.removed[m.number] = true
	f.leases.Unlock()
	return f.write(ctx, nil, append(objects, m.newLease())...)
}

// newNodeobit runs it as an installation does, with release-node on.
func (f *fleet) newNodeobit(b *testing.B, spans *collector.Collector, args ...string) *rig.Nodeobit {
	return f.cluster.For(b).NewNodeobit(rig.Run{
		Args: append([]string{"--leader-elect", "--namespace=default", "--enforce=release-node"}, args...), Env: spans.GRPCEnv(),
	})
}

// inBackground runs the function until the step ends, or until stop is called.
func inBackground(b *testing.B, run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(b.Context())
	var running sync.WaitGroup
	running.Go(func() { run(ctx) })
	stop = func() {
		cancel()
		running.Wait()
	}
	b.Cleanup(stop)
	return stop
}
