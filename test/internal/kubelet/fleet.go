// Package kubelet simulates kubelets: what they write to the API server as their machines boot, run pods and die.
package kubelet

import (
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

const (
	podWorkers     = 8
	byNode         = "node"
	retryDelay     = 300 * time.Millisecond
	requestTimeout = 10 * time.Second
)

// Fleet runs any number of machines on one watch of Pods and one of Nodes.
type Fleet struct {
	ctx      context.Context
	client   kubernetes.Interface
	pods     cache.Indexer
	nodes    corelisters.NodeLister
	queue    workqueue.TypedDelayingInterface[string]
	machines sync.Map // node name to *Machine
}

// StartFleet returns a fleet with no machines, which works until the context ends.
func StartFleet(ctx context.Context, client kubernetes.Interface) (*Fleet, error) {
	nodes := coreinformers.NewNodeInformer(client, 0, nil)
	pods := coreinformers.NewFilteredPodInformer(client, metav1.NamespaceAll, 0,
		cache.Indexers{byNode: func(obj any) ([]string, error) { return []string{obj.(*corev1.Pod).Spec.NodeName}, nil }},
		func(o *metav1.ListOptions) {
			o.FieldSelector = fields.OneTermNotEqualSelector("spec.nodeName", "").String()
		})
	f := &Fleet{
		ctx: ctx, client: client, pods: pods.GetIndexer(), nodes: corelisters.NewNodeLister(nodes.GetIndexer()),
		queue: workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[string]{}),
	}
	enqueue := func(obj any) { f.queue.Add(cache.MetaObjectToName(obj.(*corev1.Pod)).String()) }
	handler := cache.ResourceEventHandlerFuncs{AddFunc: enqueue, UpdateFunc: func(_, obj any) { enqueue(obj) }}
	if _, err := pods.AddEventHandler(handler); err != nil {
		return nil, err
	}
	go pods.RunWithContext(ctx)
	go nodes.RunWithContext(ctx)
	context.AfterFunc(ctx, f.queue.ShutDown)
	if !cache.WaitForCacheSync(ctx.Done(), pods.HasSynced, nodes.HasSynced) {
		return nil, errors.New("the kubelets' watches did not start")
	}
	for range podWorkers {
		go f.work()
	}
	return f, nil
}

// Add returns a machine that is switched off. It replaces any earlier machine of that name.
func (f *Fleet) Add(config Config) *Machine {
	m := newMachine(f, config)
	if earlier, ok := f.machines.Swap(config.Name, m); ok {
		earlier.(*Machine).PowerOff()
	}
	return m
}

// Machine returns the machine of that name, or nil.
func (f *Fleet) Machine(name string) *Machine {
	found, _ := f.machines.Load(name)
	m, _ := found.(*Machine)
	return m
}

func (f *Fleet) work() {
	for {
		key, closed := f.queue.Get()
		if closed {
			return
		}
		if again := f.syncPod(key); again > 0 {
			f.queue.AddAfter(key, again)
		}
		f.queue.Done(key)
	}
}

func (f *Fleet) syncPod(key string) (again time.Duration) {
	obj, exists, _ := f.pods.GetByKey(key)
	if !exists {
		return 0
	}
	pod := obj.(*corev1.Pod)
	m := f.Machine(pod.Spec.NodeName)
	if m == nil {
		return 0
	}
	ctx, cancel := context.WithTimeout(f.ctx, requestTimeout)
	defer cancel()
	again, err := m.syncPod(ctx, pod)
	if err != nil {
		return retryDelay
	}
	return again
}

func (f *Fleet) podsOn(node string) []*corev1.Pod {
	objects, _ := f.pods.ByIndex(byNode, node)
	pods := make([]*corev1.Pod, len(objects))
	for i, obj := range objects {
		pods[i] = obj.(*corev1.Pod)
	}
	return pods
}

func (f *Fleet) resync(node string) {
	for _, pod := range f.podsOn(node) {
		f.queue.Add(cache.MetaObjectToName(pod).String())
	}
}
