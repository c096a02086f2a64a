package scale_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeobit/nodeobit/test/internal/collector"
	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/programs"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

const (
	// With its three DaemonSets, a node has 30 pods.
	workloadsPerNode = 27
	renewEvery       = 10 * time.Second
	ownNamespace     = "default"
)

// fleet is an API server, and the machines that exist only as objects in its store.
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
	return newFleet(b, c, openEtcd(b, etcd))
}

func startLightFleet(b *testing.B) *fleet {
	c, server := rig.StartLight(b)
	return newFleet(b, c, lightStore{server})
}

func newFleet(b *testing.B, c *rig.Cluster, s store) *fleet {
	f := &fleet{store: s, cluster: c, samples: readSamples(b), removed: map[int]bool{}}
	for number := range namespaces {
		require.NoError(b, f.write(b.Context(), []client.Object{f.machine(number * replicas).newNamespace()}))
	}
	return f
}

func (f *fleet) isLight() bool { return f.cluster.APIServer == nil }

func (f *fleet) machine(number int) machine { return machine{f.samples, number, workloadsPerNode} }

func (f *fleet) addMachines(b *testing.B, size int) {
	var writers errgroup.Group
	writers.SetLimit(8)
	for ; f.size < size; f.size++ {
		m := f.machine(f.size)
		writers.Go(func() error { return f.write(b.Context(), m.objects()) })
	}
	require.NoError(b, writers.Wait())
}

// growTo adds machines. A real API server is stopped meanwhile.
func (f *fleet) growTo(b *testing.B, size int) {
	if f.isLight() {
		f.addMachines(b, size)
		return
	}
	server := f.cluster.APIServer
	server.Kill()
	f.addMachines(b, size)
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

const otherActions = "hold-daemonsets,drain-first,collect-leases,announce,surge,pre-stop,drain-tolerating,await-balancers"

// nodeobit is the process under test.
type nodeobit struct {
	*rig.Nodeobit
	// webhookAddress is empty if it has no webhook.
	webhookAddress string
}

// newNodeobit runs it as an installation does, with every action on. Load balancers are awaited for less time than the pods take to stop.
func (f *fleet) newNodeobit(b *testing.B, spans *collector.Collector, args ...string) nodeobit {
	args = append(args, "--leader-elect", "--namespace="+ownNamespace, "--enforce=release-node")
	var address string
	if !*releaseOnly {
		address = process.FreeAddress(b)
		args = append(args, "--enforce="+otherActions, "--keeper-image=pause", "--balancer-wait=2s",
			"--webhook-address="+address, "--webhook-url=https://"+address)
	}
	return nodeobit{f.cluster.For(b).NewNodeobit(rig.Run{Args: args, Env: spans.GRPCEnv()}), address}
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

// startLargeFleet has the API server collect its garbage only when asked or full, since that takes both cores for seconds.
func startLargeFleet(b *testing.B) *fleet {
	f := startFleet(b)
	server := f.cluster.APIServer
	server.Env, server.Args = []string{"GOGC=off", "GOMEMLIMIT=14GiB"}, append(server.Args, "--profiling=true")
	return f
}

func (f *fleet) collectServerGarbage(b *testing.B) {
	if !f.isLight() {
		require.NoError(b, f.cluster.Clientset.Discovery().RESTClient().Get().AbsPath("/debug/pprof/heap").
			Param("gc", "1").Do(b.Context()).Error())
	}
}

// lowerServerPriority lets a real server have only the processor time that is left. In a cluster it has machines of its own.
func (f *fleet) lowerServerPriority(b *testing.B) {
	if f.isLight() {
		return
	}
	for _, p := range []*process.Process{f.cluster.APIServer, f.cluster.Etcd} {
		threads, err := os.ReadDir(fmt.Sprint("/proc/", p.PID(), "/task"))
		require.NoError(b, err)
		for _, thread := range threads {
			id, err := strconv.Atoi(thread.Name())
			require.NoError(b, errors.Join(err, syscall.Setpriority(syscall.PRIO_PROCESS, id, 19)))
		}
	}
}
