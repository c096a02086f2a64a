package kube

import (
	"bytes"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
)

func lease(c Change, l *coordinationv1.Lease) lifecycle.Observation {
	if l.Namespace != corev1.NamespaceNodeLease {
		return lifecycle.Observation{}
	}
	f := facts{Change: c}
	// A deleted Lease is no longer ownerless, so that one that comes back counts anew.
	f.now(lifecycle.Fact{Kind: lifecycle.LeaseOwnerless, Off: len(l.OwnerReferences) > 0 || c.gone()})
	if c.gone() {
		f.now(lifecycle.Fact{Kind: lifecycle.LeaseGone})
	}
	o := lifecycle.Observation{StateOf: lifecycle.ObjectLease, About: lifecycle.Subject{Node: l.Name}, Facts: f.list}
	if l.Spec.RenewTime != nil {
		o.Renewal = renewal(c, l)
		o.Written = o.Renewal.Written
	}
	return o
}

func renewal(c Change, l *coordinationv1.Lease) *lifecycle.Renewal {
	r := &lifecycle.Renewal{At: l.Spec.RenewTime.UTC(), Written: orZero(renewer(l).Time).UTC(), Fresh: c.isCreation() ||
		c.Type == watch.Modified}
	if seconds := l.Spec.LeaseDurationSeconds; seconds != nil {
		r.Duration = time.Duration(*seconds) * time.Second
	}
	return r
}

const renewTimeField = `"f:renewTime"`

// renewer is the entry of whoever renews the Lease. The API server stamps it with its own clock at each renewal.
func renewer(l *coordinationv1.Lease) metav1.ManagedFieldsEntry {
	for _, entry := range l.ManagedFields {
		if entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.Raw, []byte(renewTimeField)) {
			return entry
		}
	}
	return metav1.ManagedFieldsEntry{}
}

func (t Translator) stripLease(l *coordinationv1.Lease) *coordinationv1.Lease {
	stripped := &coordinationv1.Lease{
		ObjectMeta: t.stripMeta(l.ObjectMeta),
		Spec:       coordinationv1.LeaseSpec{RenewTime: l.Spec.RenewTime, LeaseDurationSeconds: l.Spec.LeaseDurationSeconds},
	}
	if written := renewer(l).Time; written != nil {
		fields := &metav1.FieldsV1{Raw: []byte(`{"f:spec":{` + renewTimeField + `:{}}}`)}
		stripped.ManagedFields = []metav1.ManagedFieldsEntry{{Time: written, FieldsV1: fields}}
	}
	return stripped
}
