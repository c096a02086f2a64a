package kubelet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	renewInterval = 2 * time.Second
	// A kubelet renews four times in its Lease's duration.
	leaseDuration = 4 * renewInterval
	// Conditions have whole seconds, so the first NotReady lasts long enough to have a time of its own.
	startupTime = time.Second
)

// heartbeat keeps the Node and the Lease of one boot. Like a real kubelet it registers once, and does not bring back a deleted Node.
type heartbeat struct {
	*Machine
	boot         string
	networkAt    time.Time
	registeredAt time.Time
	emptyAt      time.Time
	lease        *coordinationv1.Lease
}

func (h *heartbeat) run(ctx context.Context) {
	h.nodeEvent(corev1.EventTypeNormal, "Starting", "Starting kubelet.")
	for ctx.Err() == nil {
		next := renewInterval
		if state := h.currentState(); state == shuttingDown && h.hasLingered() {
			h.PowerOff()
		} else if state == running || state == shuttingDown {
			next = h.beat(ctx, state)
		}
		select {
		case <-ctx.Done():
		case <-h.wake:
		case <-time.After(next):
		}
	}
}

func (h *heartbeat) hasLingered() bool {
	if h.emptyAt.IsZero() && h.isEmpty() {
		h.emptyAt = time.Now()
	}
	return !h.emptyAt.IsZero() && time.Since(h.emptyAt) >= h.config.Linger
}

func (h *heartbeat) beat(ctx context.Context, state state) (next time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if h.registeredAt.IsZero() {
		if err := h.register(ctx); err != nil && !apierrors.IsAlreadyExists(err) {
			return retryDelay
		}
		h.registeredAt = time.Now()
		return startupTime
	}
	node, _ := h.fleet.nodes.Get(h.config.Name)
	leaseErr := h.renewLease(ctx, node)
	if node != nil && h.postStatus(ctx, node, state) != nil || leaseErr != nil {
		return retryDelay
	}
	return renewInterval
}

func (h *heartbeat) register(ctx context.Context) error {
	labels := map[string]string{corev1.LabelHostname: h.config.Name, NameLabel: h.config.Name, corev1.LabelOSStable: "linux",
		corev1.LabelArchStable: "amd64"}
	maps.Copy(labels, h.config.Labels)
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: h.config.Name, Labels: labels},
		Spec:       corev1.NodeSpec{ProviderID: h.config.ProviderID, Taints: h.config.Taints},
	}
	h.fillStatus(node, networkNotReady())
	_, err := h.fleet.client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{})
	return err
}

func (h *heartbeat) postStatus(ctx context.Context, node *corev1.Node, state state) error {
	want, event := readyCondition(corev1.ConditionTrue, "KubeletReady", "kubelet is posting ready status"), "NodeReady"
	if time.Now().Before(h.networkAt) {
		want, event = networkNotReady(), "NodeNotReady"
	}
	if state == shuttingDown {
		want, event = readyCondition(corev1.ConditionFalse, "KubeletNotReady", "node is shutting down"), "NodeNotReady"
	}
	have, rebooted := nodeCondition(node, corev1.NodeReady), node.Status.NodeInfo.BootID != h.boot
	if have.Status == want.Status && have.Message == want.Message && !rebooted {
		return nil
	}
	updated := node.DeepCopy()
	h.fillStatus(updated, want)
	if _, err := h.fleet.client.CoreV1().Nodes().UpdateStatus(ctx, updated, metav1.UpdateOptions{}); err != nil {
		return err
	}
	if rebooted {
		h.nodeEvent(corev1.EventTypeWarning, "Rebooted", fmt.Sprintf("Node %s has been rebooted, boot id: %s", node.Name, h.boot))
	}
	if have.Status != want.Status {
		h.nodeEvent(corev1.EventTypeNormal, event, fmt.Sprintf("Node %s status is now: %s", node.Name, event))
	}
	return nil
}

func (h *heartbeat) fillStatus(node *corev1.Node, ready corev1.NodeCondition) {
	node.Status.Capacity, node.Status.Allocatable = Capacity(), Capacity()
	node.Status.NodeInfo = corev1.NodeSystemInfo{
		BootID: h.boot, KubeletVersion: "v1.34.3", OperatingSystem: "linux", Architecture: "amd64",
		ContainerRuntimeVersion: "containerd://2.1.4",
	}
	if h.config.Old {
		node.Status.NodeInfo.KubeletVersion = "v1.28.15"
	}
	h.setNodeCondition(node,
		corev1.NodeCondition{Type: corev1.NodeMemoryPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientMemory"})
	h.setNodeCondition(node,
		corev1.NodeCondition{Type: corev1.NodeDiskPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasNoDiskPressure"})
	h.setNodeCondition(node,
		corev1.NodeCondition{Type: corev1.NodePIDPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientPID"})
	h.setNodeCondition(node, ready)
}

// renewLease takes a nil node when the Node is gone.
func (h *heartbeat) renewLease(ctx context.Context, node *corev1.Node) (err error) {
	leases := h.fleet.client.CoordinationV1().Leases(corev1.NamespaceNodeLease)
	lease, exists := h.lease, true
	h.lease = nil
	if lease == nil {
		lease, err = leases.Get(ctx, h.config.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			lease, exists = &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: h.config.Name}}, false
		} else if err != nil {
			return err
		}
	}
	if node == nil && !exists && !h.config.Old {
		return nil
	}
	if node != nil && len(lease.OwnerReferences) == 0 {
		lease.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID}}
	}
	lease.Spec = coordinationv1.LeaseSpec{HolderIdentity: new(h.config.Name), LeaseDurationSeconds: new(int32(leaseDuration.Seconds())),
		RenewTime: new(metav1.MicroTime(h.now()))}
	if exists {
		lease, err = leases.Update(ctx, lease, metav1.UpdateOptions{})
	} else {
		lease, err = leases.Create(ctx, lease, metav1.CreateOptions{})
	}
	if err == nil {
		h.lease = lease
	}
	return err
}

func readyCondition(status corev1.ConditionStatus, reason, message string) corev1.NodeCondition {
	return corev1.NodeCondition{Type: corev1.NodeReady, Status: status, Reason: reason, Message: message}
}

func networkNotReady() corev1.NodeCondition {
	return readyCondition(corev1.ConditionFalse, "KubeletNotReady", "container runtime network not ready: NetworkReady=false")
}

func nodeCondition(node *corev1.Node, kind corev1.NodeConditionType) corev1.NodeCondition {
	for _, condition := range node.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.NodeCondition{}
}

func (h *heartbeat) setNodeCondition(node *corev1.Node, condition corev1.NodeCondition) {
	condition.LastHeartbeatTime, condition.LastTransitionTime = h.now(), h.now()
	if earlier := nodeCondition(node, condition.Type); earlier.Status == condition.Status {
		condition.LastTransitionTime = earlier.LastTransitionTime
	}
	others := slices.DeleteFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == condition.Type })
	node.Status.Conditions = append(others, condition)
}
