package codec

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// EncodedPod is a masked Pod that is not decoded yet. Most objects are pods, and a decoded one takes far more memory. So their
// reader decodes one after another into the same place.
type EncodedPod struct {
	metav1.TypeMeta
	message []byte
}

// DeepCopyObject shares the encoding, which is never changed.
func (p *EncodedPod) DeepCopyObject() runtime.Object { return new(*p) }

// DecodeInto uses the memory of the given pod's lists and labels again.
func (p *EncodedPod) DecodeInto(pod *corev1.Pod) error {
	clear(pod.Labels)
	spec, status := &pod.Spec, &pod.Status
	*pod = corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels, OwnerReferences: pod.OwnerReferences[:0]},
		Spec:       corev1.PodSpec{Containers: spec.Containers[:0], Tolerations: spec.Tolerations[:0], Volumes: spec.Volumes[:0]},
		Status:     corev1.PodStatus{Conditions: status.Conditions[:0], ContainerStatuses: status.ContainerStatuses[:0]},
	}
	return pod.Unmarshal(p.message)
}

func encodedPod(message []byte) *EncodedPod { return &EncodedPod{message: slices.Clone(message)} }

// ReadPods masks each pod of a PodList as it arrives. client-go would first read the whole list into memory, twice over.
func ReadPods(body io.Reader, mask Mask) (runtime.Object, error) {
	const objectField, metaField, itemField = 2, 1, 2
	envelope := bufio.NewReader(body)
	if start, _ := envelope.Peek(len(magic)); !bytes.Equal(start, magic) { // a proxy may answer only in JSON
		return readJSONPods(envelope)
	}
	_, _ = envelope.Discard(len(magic)) // it is in the buffer
	var list *metav1.List
	var message bytes.Buffer
	var kept []byte
	readPart := func(number protowire.Number, content io.Reader) error {
		message.Reset()
		_, err := message.ReadFrom(content)
		switch {
		case err != nil:
		case number == metaField:
			err = list.ListMeta.Unmarshal(message.Bytes())
		case number == itemField:
			kept, err = mask.appendKept(kept[:0], message.Bytes())
			list.Items = append(list.Items, runtime.RawExtension{Object: encodedPod(kept)})
		}
		return err
	}
	err := readFields(envelope, func(number protowire.Number, content io.Reader) error {
		if number != objectField {
			return nil
		}
		list = &metav1.List{}
		return readFields(bufio.NewReader(content), readPart)
	})
	if err == nil && list == nil {
		err = io.ErrUnexpectedEOF
	}
	return list, err
}

func readJSONPods(body io.Reader) (*corev1.PodList, error) {
	list := &corev1.PodList{}
	err := Read(body, list)
	if err == nil && list.Kind != "PodList" { // or else every pod would count as gone
		err = errors.New("the answer is not a list of pods")
	}
	return list, err
}

// readFields takes a message whose fields all have a length.
func readFields(message *bufio.Reader, visit func(protowire.Number, io.Reader) error) error {
	for {
		tag, err := binary.ReadUvarint(message)
		if errors.Is(err, io.EOF) {
			return nil
		}
		length, lengthErr := binary.ReadUvarint(message)
		if err := cmp.Or(err, lengthErr); err != nil {
			return fmt.Errorf("the list is cut off: %w", err)
		}
		number, kind := protowire.DecodeTag(tag)
		if kind != protowire.BytesType || length > math.MaxInt32 {
			return errMalformed
		}
		content := &io.LimitedReader{R: message, N: int64(length)}
		if err := visit(number, content); err != nil {
			return err
		}
		if _, err := message.Discard(int(content.N)); err != nil {
			return fmt.Errorf("the list is cut off: %w", err)
		}
	}
}
