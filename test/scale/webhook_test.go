package scale_test

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/programs"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

// webhook calls nodeobit's as the API server would. That cannot, since the objects are written past it.
type webhook struct {
	client  *http.Client
	address string
}

func newWebhook(address string, roots *x509.CertPool) webhook {
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: 25}
	return webhook{&http.Client{Transport: transport}, address}
}

// startEmptyHook starts a webhook that does nothing. Its delay is that of the machine.
func startEmptyHook(b *testing.B) webhook {
	address, roots := process.FreeAddress(b), x509.NewCertPool()
	p := process.Start(b, process.Spec{Path: programs.EmptyHook(b), Args: []string{address}})
	wait.Until(b, "the empty webhook", func() bool { return roots.AppendCertsFromPEM([]byte(p.Stdout())) })
	return newWebhook(address, roots)
}

func (f *fleet) waitForWebhook(b *testing.B, n nodeobit) webhook {
	if n.webhookAddress == "" {
		return webhook{}
	}
	roots := x509.NewCertPool()
	wait.Until(b, "the webhook's certificate", func() bool {
		secret, err := f.cluster.Clientset.CoreV1().Secrets(ownNamespace).Get(b.Context(), "nodeobit-webhook", metav1.GetOptions{})
		return err == nil && roots.AppendCertsFromPEM(secret.Data[corev1.TLSCertKey])
	})
	w := newWebhook(n.webhookAddress, roots)
	wait.Until(b, "the webhook", func() bool {
		_, err := w.askToEvict(&metav1.ObjectMeta{Namespace: ownNamespace, Name: "no-such-pod"})
		return err == nil
	})
	require.True(b, n.Running())
	return w
}

func (w webhook) askToEvict(pod metav1.Object) (isAllowed bool, err error) {
	return w.ask("surge", fmt.Appendf(nil, `"subResource": "eviction", "namespace": %q, "name": %q,
		"object": {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"namespace": %[1]q, "name": %[2]q}}`,
		pod.GetNamespace(), pod.GetName()))
}

// askToCreate calls pre-stop, the one route whose conditions a Deployment's usual pod meets. A new pod has no status yet.
func (w webhook) askToCreate(pod *corev1.Pod) error {
	fresh := corev1.Pod{TypeMeta: pod.TypeMeta, ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}
	fresh.ManagedFields = fresh.ManagedFields[:1]
	object, err := json.Marshal(&fresh)
	if err == nil {
		_, err = w.ask("pre-stop", fmt.Appendf(nil, `"kind": {"version": "v1", "kind": "Pod"}, "namespace": %q, "object": %s`,
			pod.Namespace, object))
	}
	return err
}

func (w webhook) ask(route string, request []byte) (isAllowed bool, err error) {
	if w.address == "" {
		return true, nil
	}
	body := fmt.Appendf(nil, `{"request": {"uid": "1", "operation": "CREATE", %s}}`, request)
	response, err := w.client.Post("https://"+w.address+"/"+route, "application/json", bytes.NewReader(body))
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(response.Body).Decode(&review); err != nil {
		return false, err
	}
	return review.Response.Allowed, nil
}
