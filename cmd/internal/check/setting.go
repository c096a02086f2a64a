package check

import (
	"encoding/json"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/rules"
)

// setting is what the checks read beside the model's kinds. They go on without any of it.
type setting struct {
	pools     map[string]*lifecycle.NodePool
	selectors map[types.NamespacedName]*corev1.Service
	// isFinal has, for each Job, whether the loss of one more pod makes it fail for good.
	isFinal  map[types.NamespacedName]bool
	isShared map[types.NamespacedName]bool // by claim
	quotas   map[string][]*corev1.ResourceQuota
	// quotaUse is that of one pod of each Deployment.
	quotaUse    map[types.NamespacedName]corev1.ResourceList
	isProtected map[string]bool
	// Installation is for the caller to complete, since objects do not show whether it works.
	Installation Installation
}

func newSetting() setting {
	return setting{
		pools: map[string]*lifecycle.NodePool{}, selectors: map[types.NamespacedName]*corev1.Service{}, isFinal: map[types.NamespacedName]bool{},
		isShared: map[types.NamespacedName]bool{}, quotas: map[string][]*corev1.ResourceQuota{},
		quotaUse: map[types.NamespacedName]corev1.ResourceList{}, isProtected: map[string]bool{},
		Installation: Installation{actions: map[rules.ActionName]bool{}},
	}
}

// OtherKind is one that [Cluster.AddJSON] reads.
type OtherKind struct {
	schema.GroupVersionResource
	Kind         string
	IsNamespaced bool

	add func(*Cluster, []byte) bool
}

func otherKind[T any](group, resource, kind string, isNamespaced bool, add func(*Cluster, *T)) OtherKind {
	return OtherKind{schema.GroupVersionResource{Group: group, Version: "v1", Resource: resource}, kind, isNamespaced,
		func(c *Cluster, text []byte) bool {
			object := new(T)
			if json.Unmarshal(text, object) != nil {
				return false
			}
			add(c, object)
			return true
		}}
}

// OtherKinds lists them.
func OtherKinds() []OtherKind {
	return []OtherKind{
		otherKind("karpenter.sh", "nodepools", "NodePool", false, func(c *Cluster, p *kube.NodePool) { c.pools[p.Name] = new(p.Model()) }),
		otherKind(appsv1.GroupName, "deployments", "Deployment", true, (*Cluster).addDeployment),
		otherKind(batchv1.GroupName, "jobs", "Job", true, func(c *Cluster, j *batchv1.Job) { c.isFinal[nameOf(j)] = isOnLastTry(j) }),
		otherKind("", "services", "Service", true, (*Cluster).addService),
		otherKind("", "persistentvolumeclaims", "PersistentVolumeClaim", true, func(c *Cluster, claim *corev1.PersistentVolumeClaim) {
			c.isShared[nameOf(claim)] = kube.IsShared(claim)
		}),
		otherKind("", "resourcequotas", "ResourceQuota", true, func(c *Cluster, q *corev1.ResourceQuota) {
			c.quotas[q.Namespace] = append(c.quotas[q.Namespace], q)
		}),
		otherKind("", "namespaces", "Namespace", false, func(c *Cluster, n *corev1.Namespace) {
			c.isProtected[n.Name] = n.Labels[kube.ProtectLabel] == "true"
		}),
		otherKind(registrationv1.GroupName, "mutatingwebhookconfigurations", "MutatingWebhookConfiguration", false,
			func(c *Cluster, hooks *registrationv1.MutatingWebhookConfiguration) {
				c.Installation.addWebhooks(hooks)
			}),
	}
}

var otherKinds = OtherKinds()

// AddJSON takes in an object of one of [OtherKinds], and reports whether it was one.
func (c *Cluster) AddJSON(t metav1.TypeMeta, text []byte) bool {
	i := slices.IndexFunc(otherKinds, func(k OtherKind) bool {
		return k.Kind == t.Kind && (t.APIVersion == "" || k.Group == t.GroupVersionKind().Group)
	})
	return i >= 0 && otherKinds[i].add(c, text)
}

// Forbidden says that the reader may not list that kind.
func (c *Cluster) Forbidden(kind OtherKind) {
	if kind.Group == registrationv1.GroupName {
		c.Installation.isHidden = true
	}
}

func nameOf(object metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}

func (c *Cluster) addDeployment(d *appsv1.Deployment) {
	c.quotaUse[nameOf(d)] = kube.QuotaUse(&d.Spec.Template.Spec)
	c.Add(kube.Change{Object: d})
}

func (c *Cluster) addService(s *corev1.Service) {
	if len(s.Spec.Selector) > 0 {
		spec := corev1.ServiceSpec{Type: s.Spec.Type, Selector: s.Spec.Selector, Ports: s.Spec.Ports}
		c.selectors[nameOf(s)] = &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Name}, Spec: spec}
	}
}
