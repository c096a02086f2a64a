package codec_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	restwatch "k8s.io/client-go/rest/watch"

	"github.com/nodeobit/nodeobit/enforcer/internal/codec"
)

var encodings = []string{runtime.ContentTypeJSON, runtime.ContentTypeProtobuf}

// bigPod takes several reads of a frame.
func bigPod(name string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{"long": strings.Repeat("é\"", 3000)}},
		Spec: corev1.PodSpec{NodeName: "node", Containers: []corev1.Container{{
			Name: "app", Env: []corev1.EnvVar{{Name: "KEY", Value: "secret"}}, ReadinessProbe: &corev1.Probe{PeriodSeconds: 3},
		}}},
	}
}

// serve answers with what client-go's own serializers write.
func serve(t *testing.T, encoding string, masks map[string]codec.Mask, code int, body []byte) *rest.Request {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", encoding)
		w.WriteHeader(code)
		_, _ = w.Write(body)
	}))
	t.Cleanup(server.Close)
	client, err := rest.RESTClientFor(&rest.Config{Host: server.URL, ContentConfig: rest.ContentConfig{
		GroupVersion: &corev1.SchemeGroupVersion, NegotiatedSerializer: codec.New(scheme.Scheme, masks),
	}})
	require.NoError(t, err)
	return client.Get()
}

func encoderFor(encoding string) (runtime.Encoder, *runtime.StreamSerializerInfo) {
	info, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), encoding)
	return scheme.Codecs.WithoutConversion().EncoderForVersion(info.Serializer, corev1.SchemeGroupVersion), info.StreamSerializer
}

func encode(t *testing.T, encoding string, object runtime.Object) []byte {
	encoder, _ := encoderFor(encoding)
	body, err := runtime.Encode(encoder, object)
	require.NoError(t, err)
	return body
}

func TestAWatchGivesEachEventAndEndsQuietlyWhereItIsCut(t *testing.T) {
	expired := &apierrors.NewResourceExpired("too old").ErrStatus
	sent := []watch.Event{
		{Type: watch.Added, Object: bigPod("a")}, {Type: watch.Deleted, Object: bigPod("b")}, {Type: watch.Error, Object: expired},
	}
	for _, encoding := range encodings {
		var body bytes.Buffer
		encoder, stream := encoderFor(encoding)
		events := restwatch.NewEncoder(streaming.NewEncoder(stream.NewFrameWriter(&body), stream.Serializer), encoder)
		for _, event := range append(sent, sent[0]) {
			require.NoError(t, events.Encode(&event))
		}
		changes, err := serve(t, encoding, nil, http.StatusOK, body.Bytes()[:body.Len()-100]).Watch(t.Context())
		require.NoError(t, err)
		var received []watch.Event
		for event := range changes.ResultChan() {
			received = append(received, event)
		}
		assert.Equal(t, sent, received, encoding)
	}
}

func TestAnErrorKeepsItsReason(t *testing.T) {
	for _, encoding := range encodings {
		body := encode(t, encoding, &apierrors.NewResourceExpired("too old").ErrStatus)
		err := serve(t, encoding, nil, http.StatusGone, body).Do(t.Context()).Into(&corev1.Pod{})
		assert.True(t, apierrors.IsResourceExpired(err), "%s: %v", encoding, err)
	}
}

func TestAMaskKeepsOnlyItsFields(t *testing.T) {
	pod := codec.Fields{"ObjectMeta": nil, "Spec": {"Containers": {"Name": nil, "ReadinessProbe": {}}}}
	masks := map[string]codec.Mask{"PodList": codec.MaskOf[corev1.PodList](codec.Fields{"Items": pod})}
	body := encode(t, runtime.ContentTypeProtobuf, &corev1.PodList{Items: []corev1.Pod{*bigPod("a"), *bigPod("b")}})
	var list corev1.PodList
	require.NoError(t, serve(t, runtime.ContentTypeProtobuf, masks, http.StatusOK, body).Do(t.Context()).Into(&list))
	require.Len(t, list.Items, 2)
	assert.Equal(t, bigPod("b").ObjectMeta, list.Items[1].ObjectMeta)
	assert.Equal(t, corev1.PodSpec{Containers: []corev1.Container{{Name: "app", ReadinessProbe: &corev1.Probe{}}}}, list.Items[1].Spec)

	assert.Panics(t, func() { codec.MaskOf[corev1.Pod](codec.Fields{"Spec": {"Node": nil}}) })
}

func TestAnAnswerThatIsCutOffIsAnError(t *testing.T) {
	masks := map[string]codec.Mask{"Pod": codec.MaskOf[corev1.Pod](codec.Fields{"Spec": {"NodeName": nil}})}
	for _, encoding := range encodings {
		body := encode(t, encoding, bigPod("a"))
		for _, length := range []int{2, 10, len(body) / 2} {
			assert.Error(t, serve(t, encoding, masks, http.StatusOK, body[:length]).Do(t.Context()).Into(&corev1.Pod{}), "%s, %d", encoding, length)
		}
	}
}

func TestReadRefusesWhatFollowsTheValue(t *testing.T) {
	var pod corev1.Pod
	require.NoError(t, codec.Read(strings.NewReader(`{"metadata": {"name": "a", "name": "b"}}`), &pod))
	assert.Equal(t, "b", pod.Name)
	assert.Error(t, codec.Read(io.MultiReader(strings.NewReader(`{}`), strings.NewReader(`x`)), &pod))
}

func TestPodsAreReadOneByOneAndLeaveNothingInTheNext(t *testing.T) {
	first, second := bigPod("a"), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "b"}}
	first.Labels, first.Status.Conditions = map[string]string{"app": "web"}, []corev1.PodCondition{{Type: corev1.PodReady}}
	sent := &corev1.PodList{ListMeta: metav1.ListMeta{ResourceVersion: "7", Continue: "more"}, Items: []corev1.Pod{*first, *second}}
	mask := codec.MaskOf[corev1.Pod](codec.Fields{"ObjectMeta": nil, "Spec": {"NodeName": nil}, "Status": nil})
	body := encode(t, runtime.ContentTypeProtobuf, sent)

	read, err := codec.ReadPods(iotest.OneByteReader(bytes.NewReader(body)), mask)
	require.NoError(t, err)
	list := read.(*metav1.List)
	assert.Equal(t, sent.ListMeta, list.ListMeta)
	require.Len(t, list.Items, 2)
	var pod corev1.Pod
	first.Spec.Containers = nil
	for i, want := range []*corev1.Pod{first, second} {
		require.NoError(t, list.Items[i].Object.(*codec.EncodedPod).DecodeInto(&pod))
		assert.True(t, equality.Semantic.DeepEqual(want, &pod), want.Name)
	}

	const emptyFields = 4 // of the envelope, after the list
	for length := range len(body) - emptyFields {
		_, err := codec.ReadPods(bytes.NewReader(body[:length]), mask)
		require.Error(t, err, "cut after %d bytes", length)
	}

	read, err = codec.ReadPods(bytes.NewReader(encode(t, runtime.ContentTypeJSON, sent)), mask)
	require.NoError(t, err)
	assert.Equal(t, sent.Items, read.(*corev1.PodList).Items)
}

func TestAnotherAnswerIsNoEmptyListOfPods(t *testing.T) {
	for _, body := range []string{"", "{}", "null", `{"error": "sign in"}`, "<html>"} {
		_, err := codec.ReadPods(strings.NewReader(body), nil)
		assert.Error(t, err, body)
	}
}
