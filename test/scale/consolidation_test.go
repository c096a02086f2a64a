package scale_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/awslabs/operatorpkg/status"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// consolidation is the writes with which Karpenter and the others take one node away.
type consolidation struct {
	machine
	// hosts take its pods.
	hosts []machine
	// stopping is how long its pods take to stop, and terminating how long its instance does.
	stopping, terminating time.Duration
	webhook               webhook
	keepers               *keepers
}

// play returns when it wrote the last pod's end and the terminate call, which are one transaction.
func (c consolidation) play(ctx context.Context, f *fleet) (terminated time.Time, err error) {
	node, claim := c.newNode(), c.newClaim()
	node.Spec.Taints = append(node.Spec.Taints, karpv1.DisruptedNoScheduleTaint)
	addCondition(claim, karpv1.ConditionTypeDisruptionReason, string(karpv1.DisruptionReasonUnderutilized))
	if err := f.write(ctx, []client.Object{node, claim}); err != nil {
		return terminated, err
	}

	node.DeletionTimestamp, claim.DeletionTimestamp = new(metav1.Now()), new(metav1.Now())
	node.DeletionGracePeriodSeconds, claim.DeletionGracePeriodSeconds = new(int64(0)), new(int64(0))
	node.Labels[corev1.LabelNodeExcludeBalancers] = "karpenter"
	pods, events := c.evictions()
	if err := errors.Join(f.write(ctx, []client.Object{claim, node}), c.evict(ctx, f, pods), f.write(ctx, events)); err != nil {
		return terminated, err
	}

	time.Sleep(c.stopping)
	if err := errors.Join(c.replace(ctx, f), f.writeEach(ctx, nil, pods[1:])); err != nil {
		return terminated, err
	}
	c.keepers.await(ctx, c.name())
	for _, kind := range []string{karpv1.ConditionTypeDrained, karpv1.ConditionTypeVolumesDetached,
		karpv1.ConditionTypeInstanceTerminating} {
		addCondition(claim, kind, kind)
	}
	terminated = time.Now()
	if err := f.write(ctx, []client.Object{claim}, pods[0]); err != nil {
		return terminated, err
	}

	time.Sleep(c.terminating)
	return terminated, errors.Join(f.remove(ctx, c.machine, node, claim), f.writeEach(ctx, nil, c.daemonPods()))
}

// evict asks the webhook first. Each Deployment has replicas to spare, so none may be held.
func (c consolidation) evict(ctx context.Context, f *fleet, pods []client.Object) error {
	for _, pod := range pods {
		isAllowed, err := c.webhook.askToEvict(pod)
		if err == nil && !isAllowed {
			err = fmt.Errorf("the eviction of %s was refused", pod.GetName())
		}
		if err := errors.Join(err, f.write(ctx, []client.Object{pod})); err != nil {
			return err
		}
	}
	return nil
}

func addCondition(claim *karpv1.NodeClaim, kind, reason string) {
	claim.Status.Conditions = append(claim.Status.Conditions,
		status.Condition{Type: kind, Status: metav1.ConditionTrue, Reason: reason, Message: reason, LastTransitionTime: metav1.Now()})
}

func (c consolidation) evictions() (pods, events []client.Object) {
	now := metav1.Now()
	for slot := range c.workloads {
		pod, event := c.newPod(slot, c.machine), c.evicted.DeepCopy()
		grace := pod.Spec.TerminationGracePeriodSeconds
		pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = new(metav1.NewTime(now.Add(time.Duration(*grace)*time.Second))), grace
		pod.Status.Conditions = append(pod.Status.Conditions,
			corev1.PodCondition{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: "EvictionByEvictionAPI",
				LastTransitionTime: now})
		event.Namespace, event.Name, event.UID = pod.Namespace, pod.Name+".evicted", uidOf("eviction of "+pod.Name)
		event.InvolvedObject.Namespace, event.InvolvedObject.Name, event.InvolvedObject.UID = pod.Namespace, pod.Name, pod.UID
		event.CreationTimestamp, event.FirstTimestamp, event.LastTimestamp = now, now, now
		pods, events = append(pods, pod), append(events, event)
	}
	return pods, events
}

func (c consolidation) replace(ctx context.Context, f *fleet) error {
	for slot := range c.workloads {
		pod := c.newPod(slot, c.hosts[slot%len(c.hosts)])
		pod.CreationTimestamp = metav1.Now()
		for i := range pod.Status.Conditions {
			pod.Status.Conditions[i].LastTransitionTime = pod.CreationTimestamp
		}
		if err := errors.Join(c.webhook.askToCreate(pod), f.write(ctx, []client.Object{pod})); err != nil {
			return err
		}
	}
	return nil
}
