package codec

import (
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// EncodedPod is what a masked Pod is read as, also in a list. Pods are most of all objects, and a decoded one takes ten times the
// memory. So their reader decodes one after another into the same place.
type EncodedPod struct {
	metav1.TypeMeta
	message []byte
}

// DeepCopyObject shares the encoding, which is never changed.
func (p *EncodedPod) DeepCopyObject() runtime.Object { return new(*p) }

// DecodeInto uses the memory of that pod's lists and labels again.
func (p *EncodedPod) DecodeInto(pod *corev1.Pod) error {
	clear(pod.Labels)
	*pod = corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels, OwnerReferences: pod.OwnerReferences[:0]},
		Spec:       corev1.PodSpec{Containers: pod.Spec.Containers[:0], Tolerations: pod.Spec.Tolerations[:0], Volumes: pod.Spec.Volumes[:0]},
		Status:     corev1.PodStatus{Conditions: pod.Status.Conditions[:0], ContainerStatuses: pod.Status.ContainerStatuses[:0]},
	}
	return pod.Unmarshal(p.message)
}

func encodedPod(message []byte) *EncodedPod { return &EncodedPod{message: slices.Clone(message)} }

// encodedPods takes a PodList.
func encodedPods(message []byte) (*metav1.List, error) {
	const metaField, itemField = 1, 2
	list := &metav1.List{}
	for len(message) > 0 {
		number, kind, length := protowire.ConsumeField(message)
		if length < 0 || kind != protowire.BytesType {
			return nil, errMalformed
		}
		switch number {
		case itemField:
			list.Items = append(list.Items, runtime.RawExtension{Object: encodedPod(contentOf(message))})
		case metaField:
			if err := list.ListMeta.Unmarshal(contentOf(message)); err != nil {
				return nil, err
			}
		}
		message = message[length:]
	}
	return list, nil
}
