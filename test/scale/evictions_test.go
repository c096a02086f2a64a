package scale_test

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeobit/nodeobit/test/internal/collector"
	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

const (
	evictionsPerSecond = 500
	evictionTime       = 20 * time.Second
)

// BenchmarkEvictions asks surge's webhook, as the API server would, about the pods of a fifth of the nodes. Those are all
// cordoned and have every replica of their Deployments, so one pod in ten is held and marked.
func BenchmarkEvictions(b *testing.B) {
	f := startFleet(b)
	f.growTo(b, *clusterSize)
	f.protect(b)
	f.renewLeases(b)
	address := process.FreeAddress(b)
	n := f.newNodeobit(b, collector.Start(b), "--enforce=surge", "--webhook-address="+address, "--webhook-url=https://"+address)
	n.Start()
	wait.Within(b, patience, "the probe", func() bool { return n.Metrics().Sum("nodeobit_webhook_reachable") == 1 })

	webhook, pods := f.webhookClient(b), f.cordonedPods()
	delays := make([]time.Duration, evictionsPerSecond*int(evictionTime.Seconds()))
	var held atomic.Int64
	var asking sync.WaitGroup
	start := time.Now()
	for i := range delays {
		// A request counts from when it was due, so that a stall cannot hide by delaying the next.
		due := start.Add(time.Duration(i) * time.Second / evictionsPerSecond)
		time.Sleep(time.Until(due))
		asking.Go(func() {
			isAllowed, err := askToEvict(webhook, address, pods[i%len(pods)])
			delays[i] = time.Since(due)
			if assert.NoError(b, err) && !isAllowed {
				held.Add(1)
			}
		})
	}
	asking.Wait()
	slices.Sort(delays)
	p99 := delays[len(delays)*99/100]
	// A benchmark that fails reports no metrics.
	b.Logf("median %s, p99 %s, %d refused, peak %.0f MiB", delays[len(delays)/2], p99, held.Load(), peak(b, n.Process))
	b.ReportMetric(p99.Seconds()*1000, "p99-ms")
	assert.InDelta(b, len(delays)/replicas, held.Load(), float64(len(delays))/50)
	assert.Less(b, p99, 20*time.Millisecond)
}

// protect adds the Deployments and their namespaces, and the cordons.
func (f *fleet) protect(b *testing.B) {
	for number := range min(namespaces, f.size/replicas) {
		meta := metav1.ObjectMeta{Name: f.machine(number * replicas).namespace(), Labels: map[string]string{"nodeobit.dev/protect": "true"}}
		f.cluster.Create(&corev1.Namespace{ObjectMeta: meta})
	}
	for number := range f.size {
		m := f.machine(number)
		var objects []client.Object
		for slot := 0; number%replicas == 0 && slot < m.workloads; slot++ {
			objects = append(objects, m.newDeployment(slot))
		}
		if number < f.size/5 {
			node := m.newNode()
			node.Spec.Unschedulable = true
			objects = append(objects, node)
		}
		require.NoError(b, f.write(b.Context(), objects))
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

func (f *fleet) cordonedPods() (pods []metav1.ObjectMeta) {
	for number := range f.size / 5 {
		for slot := range workloadsPerNode {
			pod := f.machine(number).newPod(slot, f.machine(number))
			pods = append(pods, metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name})
		}
	}
	return pods
}

func (f *fleet) webhookClient(b *testing.B) *http.Client {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "nodeobit-webhook"}}
	require.True(b, f.cluster.Get(secret))
	roots := x509.NewCertPool()
	require.True(b, roots.AppendCertsFromPEM(secret.Data[corev1.TLSCertKey]))
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: 25}}
}

func askToEvict(webhook *http.Client, address string, pod metav1.ObjectMeta) (isAllowed bool, err error) {
	body := fmt.Appendf(nil, `{"request": {"uid": "1", "operation": "CREATE", "subResource": "eviction", "namespace": %q, "name": %q,
		"object": {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"namespace": %[1]q, "name": %[2]q}}}}`, pod.Namespace, pod.Name)
	response, err := webhook.Post("https://"+address+"/surge", "application/json", bytes.NewReader(body))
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
