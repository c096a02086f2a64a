package doctor

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/nodeobit/nodeobit/internal/apiclient"
)

const secret = "hunter2"

// examOf has an installation whose container has those variables, in a cluster that the handler serves.
func examOf(t *testing.T, api http.HandlerFunc, env ...corev1.EnvVar) *exam {
	config := &rest.Config{Host: serve(t, api)}
	client, err := apiclient.New(config)
	require.NoError(t, err)
	return &exam{
		Options: Options{Cluster: config}, client: client, leader: func() metrics { return nil },
		installation: &installation{
			deployment: &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "own"}}, container: &corev1.Container{Env: env},
			pods: func() ([]corev1.Pod, error) { return nil, nil },
		},
	}
}

func serve(t *testing.T, handler http.HandlerFunc) (address string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestServiceOf(t *testing.T) {
	type found struct {
		namespace, name string
		isCertain       bool
	}
	for host, want := range map[string]found{
		"collector":                               {"own", "collector", true},
		"collector.monitoring":                    {"monitoring", "collector", false},
		"Collector.monitoring.svc":                {"monitoring", "collector", true},
		"collector.monitoring.svc.cluster.local.": {"monitoring", "collector", true},
		"am-0.operated.monitoring.svc":            {"monitoring", "operated", true},
		"otlp.eu.svc.example.com":                 {"eu", "otlp", false},
		"otlp.example.com":                        {},
		"localhost":                               {},
		"192.0.2.1":                               {},
		"2001:db8::1":                             {},
	} {
		var got found
		got.namespace, got.name, got.isCertain = serviceOf(host, "own")
		assert.Equal(t, want, got, host)
	}
}

func TestAnAddressCannotLeaveItsServicesProxy(t *testing.T) {
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: "monitoring", Name: "collector"},
		Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}},
	}
	found, err := examOf(t, http.NotFound).reachService(service, &url.URL{Scheme: "http", Host: "collector", Path: "/../../../pods"})
	require.NoError(t, err)
	assert.Equal(t, "/api/v1/namespaces/monitoring/services/http:collector:80/proxy/pods", found.base.Path)
}

func TestASidecarIsNotLookedForOnThisMachine(t *testing.T) {
	local := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("this machine was asked") })
	result := examOf(t, http.NotFound, corev1.EnvVar{Name: "OTEL_EXPORTER_OTLP_ENDPOINT", Value: local}).checkCollector(t.Context())
	assert.Equal(t, Unknown, result.Status)
	assert.Contains(t, result.Fix, "--collector-url")
}

func TestCredentialsGoOnlyToTheGivenAddress(t *testing.T) {
	file := filepath.Join(t.TempDir(), "http.yaml")
	require.NoError(t, os.WriteFile(file, []byte("authorization: {credentials: "+secret+"}"), 0o600))
	require.EqualError(t, Address{Flag: "prometheus", ConfigFile: file}.validate(), "--prometheus-config needs --prometheus-url")

	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	e := examOf(t, http.NotFound)
	e.Alertmanager = Address{ConfigFile: file, URL: serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer "+secret, r.Header.Get("Authorization"))
		http.Redirect(w, r, elsewhere, http.StatusFound)
	})}
	_, err := e.readAlerts(t.Context())
	assert.ErrorContains(t, err, "answers 302 Found")
}

func TestAWrongFlagIsNotQuoted(t *testing.T) {
	file := filepath.Join(t.TempDir(), "http.yaml")
	require.NoError(t, os.WriteFile(file, []byte("authorization: "+secret), 0o600))
	for _, address := range []Address{{URL: "user:" + secret + "@prometheus"}, {URL: "http://prometheus", ConfigFile: file}} {
		err := address.validate()
		require.Error(t, err)
		assert.NotContains(t, err.Error(), secret)
	}
}
