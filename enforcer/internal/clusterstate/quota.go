package clusterstate

import (
	"encoding/json"
	"unique"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// QuotaUse is what one more pod of a Deployment counts against a quota. It is kept as shared text, since many are alike and
// few are ever asked for.
type QuotaUse struct{ text unique.Handle[string] }

func quotaUseOf(pod *corev1.PodSpec) QuotaUse {
	text, _ := json.Marshal(kube.QuotaUse(pod)) // quantities cannot fail
	return QuotaUse{unique.Make(string(text))}
}

// List is empty for a Deployment that is not known.
func (u QuotaUse) List() (list corev1.ResourceList) {
	if u != (QuotaUse{}) {
		_ = json.Unmarshal([]byte(u.text.Value()), &list) // it was encoded here
	}
	return list
}
