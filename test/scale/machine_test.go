package scale_test

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/google/uuid"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

const (
	// replicas neighbouring machines run one pod each of the same Deployments.
	replicas   = 10
	namespaces = 100
	// One Deployment in budgetEvery has a PodDisruptionBudget.
	budgetEvery = 9
	// firstLabel is on one pod of each machine.
	firstLabel = "first"
)

// machine makes the objects of one node. They follow from its number, so none needs to be kept.
type machine struct {
	*samples
	number, workloads int
}

func (m machine) name() string {
	return fmt.Sprintf("ip-10-0-%d-%d.eu-west-1.compute.internal", m.number/250, m.number%250)
}

func (m machine) claimName() string  { return "default-" + suffix(m.name(), 8) }
func (m machine) providerID() string { return "aws:///eu-west-1a/i-" + suffix(m.name(), 17) }
func (m machine) namespace() string  { return fmt.Sprint("team-", m.number/replicas%namespaces) }
func (m machine) app(slot int) string {
	return fmt.Sprintf("service-%d-%d", m.number/replicas, slot)
}

func suffix(of string, length int) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(of)))[:length]
}

func uidOf(name string) types.UID { return types.UID(uuid.NewSHA1(uuid.Nil, []byte(name)).String()) }

func (m machine) objects() []client.Object {
	objects := append(m.daemonPods(), m.newClaim(), m.newNode(), m.newLease())
	for slot := range m.workloads {
		objects = append(objects, m.newPod(slot, m))
		if m.number%replicas == 0 {
			objects = append(objects, m.newDeployment(slot))
		}
		if m.number%replicas == 0 && slot%budgetEvery == 0 {
			objects = append(objects, m.newBudget(slot))
		}
	}
	return objects
}

func (m machine) newNode() *corev1.Node {
	node := m.node.DeepCopy()
	node.Name, node.UID, node.Spec.ProviderID = m.name(), uidOf(m.name()), m.providerID()
	node.Labels[corev1.LabelHostname] = m.name()
	node.OwnerReferences[0].Name, node.OwnerReferences[0].UID = m.claimName(), uidOf(m.claimName())
	return node
}

func (m machine) newClaim() *karpv1.NodeClaim {
	claim := m.claim.DeepCopy()
	claim.Name, claim.UID = m.claimName(), uidOf(m.claimName())
	claim.Status.NodeName, claim.Status.ProviderID = m.name(), m.providerID()
	return claim
}

func (m machine) newLease() *coordinationv1.Lease {
	lease := m.lease.DeepCopy()
	lease.Name, lease.UID = m.name(), uidOf("lease of "+m.name())
	lease.OwnerReferences[0].Name, lease.OwnerReferences[0].UID = m.name(), uidOf(m.name())
	lease.Spec.HolderIdentity, lease.Spec.RenewTime = new(m.name()), new(metav1.NowMicro())
	for i := range lease.ManagedFields { // as the API server would, or the kubelet's clock reads as wrong
		lease.ManagedFields[i].Time = new(metav1.Now())
	}
	return lease
}

// newPod returns this machine's replica of a Deployment, as it runs on the host.
func (m machine) newPod(slot int, host machine) *corev1.Pod {
	pod, hash := m.workload.DeepCopy(), suffix(m.app(slot), 10)
	set := m.app(slot) + "-" + hash
	pod.Namespace, pod.GenerateName, pod.Name = m.namespace(), set+"-", set+"-"+suffix(m.name()+host.name(), 7)
	pod.UID, pod.Spec.NodeName = uidOf(pod.Name), host.name()
	pod.Labels = map[string]string{"app": m.app(slot), "pod-template-hash": hash}
	if slot == 0 {
		pod.Labels[firstLabel] = "true"
	}
	pod.OwnerReferences[0].Name, pod.OwnerReferences[0].UID = set, uidOf(set)
	return pod
}

func (m machine) daemonPods() (pods []client.Object) {
	for i := range m.daemons {
		pod := m.daemons[i].DeepCopy()
		pod.Name = pod.GenerateName + suffix(m.name(), 10)
		pod.UID, pod.Spec.NodeName = uidOf(pod.Name), m.name()
		required := pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		required.NodeSelectorTerms[0].MatchFields[0].Values[0] = m.name()
		pods = append(pods, pod)
	}
	return pods
}

func (m machine) newBudget(slot int) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		TypeMeta: metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: m.namespace(), Name: m.app(slot), UID: uidOf(m.app(slot)),
			CreationTimestamp: metav1.NewTime(time.Now().Add(-time.Hour)),
		},
		Spec:   policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": m.app(slot)}}},
		Status: policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: 2},
	}
}

func (m machine) newDeployment(slot int) *appsv1.Deployment {
	d := &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: metav1.ObjectMeta{Namespace: m.namespace(), Name: m.app(slot), UID: uidOf("Deployment " + m.app(slot))},
		Spec:       appsv1.DeploymentSpec{Replicas: new(int32(replicas))},
	}
	d.Spec.Template.Spec = *m.workload.Spec.DeepCopy()
	d.Spec.Template.Spec.Containers[0].ReadinessProbe = &corev1.Probe{}
	return d
}

// newNamespace returns one that is protected.
func (m machine) newNamespace() *corev1.Namespace {
	return &corev1.Namespace{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"},
		ObjectMeta: metav1.ObjectMeta{Name: m.namespace(), UID: uidOf(m.namespace()), Labels: map[string]string{"nodeobit.dev/protect": "true"}},
		Status:     corev1.NamespaceStatus{Phase: corev1.NamespaceActive},
	}
}

func (m machine) newReplicaSet(slot int) *appsv1.ReplicaSet {
	owner := m.newPod(slot, m).OwnerReferences[0]
	return &appsv1.ReplicaSet{
		TypeMeta: metav1.TypeMeta{APIVersion: owner.APIVersion, Kind: owner.Kind},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: m.namespace(), Name: owner.Name, UID: owner.UID,
			OwnerReferences: []metav1.OwnerReference{
				*metav1.NewControllerRef(m.newDeployment(slot), appsv1.SchemeGroupVersion.WithKind("Deployment")),
			},
		},
	}
}
