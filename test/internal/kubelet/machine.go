package kubelet

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
)

// NameLabel repeats the node's name, since Karpenter refuses pods that select by host name.
const NameLabel = "test.nodeobit.dev/name"

// Config describes a machine. Only the name is required.
type Config struct {
	Name, ProviderID string
	Labels           map[string]string
	Taints           []corev1.Taint
	// Old makes it a 1.28 kubelet, which recreates its Lease with no owner once its Node is gone.
	Old bool
	// Linger is how long the kubelet goes on rejecting pods after a shutdown has stopped the last one. The default is 8 seconds.
	Linger time.Duration
	// NetworkTime is how long after a boot its network is not ready. The node is NotReady meanwhile, and its pods Pending.
	NetworkTime time.Duration
	// ClockOffset is how far its clock is ahead.
	ClockOffset time.Duration
}

// shutdownGrace caps each pod's grace period during a shutdown.
const shutdownGrace = 10 * time.Second

// Capacity is the size of every machine.
func Capacity() corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("4"),
		corev1.ResourceMemory: resource.MustParse("16Gi"),
		corev1.ResourcePods:   resource.MustParse("110"),
	}
}

type state int

const (
	off state = iota
	running
	hung
	shuttingDown
)

// Machine is a computer with a kubelet. Its methods return at once, and the cluster learns of them as it would in life.
type Machine struct {
	config Config
	fleet  *Fleet
	wake   chan struct{}

	mu        sync.Mutex
	state     state
	bootID    string
	networkAt time.Time
	cutPower  context.CancelFunc
	pods      map[types.UID]*podRun
	faults    map[string]Fault
}

func newMachine(fleet *Fleet, config Config) *Machine {
	config.ProviderID = cmp.Or(config.ProviderID, "test:///zone-a/"+config.Name)
	config.Linger = cmp.Or(config.Linger, 8*time.Second)
	return &Machine{config: config, fleet: fleet, wake: make(chan struct{}, 1), cutPower: func() {}, faults: map[string]Fault{}}
}

// Boot starts the machine with a new boot ID, and registers its Node if there is none. On a running machine it is a hard reset.
func (m *Machine) Boot() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cutPower()
	ctx, cancel := context.WithCancel(m.fleet.ctx)
	m.state, m.bootID, m.cutPower, m.pods = running, string(uuid.NewUUID()), cancel, map[types.UID]*podRun{}
	m.networkAt = time.Now().Add(m.config.NetworkTime)
	go (&heartbeat{Machine: m, boot: m.bootID, networkAt: m.networkAt}).run(ctx)
	m.fleet.resync(m.config.Name)
}

// PowerOff silences the machine with no notice.
func (m *Machine) PowerOff() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cutPower()
	m.state = off
}

// Hang silences the kubelet until Recover. Its pods keep running.
func (m *Machine) Hang() { m.change(running, hung) }

// Recover ends a hang.
func (m *Machine) Recover() { m.change(hung, running) }

// ShutDown announces a shutdown, stops the pods, rejects new ones for a while and then switches the machine off.
func (m *Machine) ShutDown() {
	switch {
	case m.currentState() == hung:
		m.PowerOff()
	case m.change(running, shuttingDown):
		m.nodeEvent(corev1.EventTypeNormal, "Shutdown", "Shutdown manager detected shutdown event")
	}
}

// Off reports whether the machine is switched off.
func (m *Machine) Off() bool { return m.currentState() == off }

// SetFault applies to the pods labelled app=<app> that the machine starts from now on. The empty fault mends them.
func (m *Machine) SetFault(app string, fault Fault) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.faults[app] = fault
}

// now is the time by the machine's own clock.
func (m *Machine) now() metav1.Time { return metav1.NewTime(time.Now().Add(m.config.ClockOffset)) }

func (m *Machine) currentState() state {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.state
}

func (m *Machine) change(from, to state) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.state != from {
		return false
	}
	m.state = to
	select {
	case m.wake <- struct{}{}:
	default:
	}
	m.fleet.resync(m.config.Name)
	return true
}

// hasLivePod reports whether a pod that matches is yet to stop. The caller holds the lock.
func (m *Machine) hasLivePod(matches func(*corev1.Pod) bool) bool {
	return slices.ContainsFunc(m.fleet.podsOn(m.config.Name), func(pod *corev1.Pod) bool {
		run := m.pods[pod.UID]
		return run != nil && !run.rejected && !isTerminal(pod) && matches(pod)
	})
}

func (m *Machine) isEmpty() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return !m.hasLivePod(func(*corev1.Pod) bool { return true })
}
