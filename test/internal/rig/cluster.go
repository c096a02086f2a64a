package rig

import (
	"context"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeobit/nodeobit/test/internal/cloud"
	"github.com/nodeobit/nodeobit/test/internal/kubelet"
	"github.com/nodeobit/nodeobit/test/internal/process"
)

// Namespace exists in every cluster, and has the workloads.
const Namespace = "shop"

// Options shape a cluster. The zero value is a control plane with no nodes and no Karpenter.
type Options struct {
	// Karpenter starts Karpenter, with one NodePool that never consolidates until asked to.
	Karpenter bool
	// Cloud says how Karpenter's instances behave.
	Cloud cloud.Config
	// NodeMonitorGracePeriod is how long a node is silent before it turns Unknown. The default is 15 seconds.
	NodeMonitorGracePeriod time.Duration
	// The flags come after the rig's own.
	APIServerFlags, ControllerManagerFlags []string
}

// Cluster is a running cluster. Its methods fail the test that it was started for; see For.
type Cluster struct {
	*parts
	t testing.TB
}

type parts struct {
	// Client, Clientset and Config act as the administrator.
	Client    client.WithWatch
	Clientset kubernetes.Interface
	Config    *rest.Config
	// Dir has the cluster's files, and is kept if the test fails.
	Dir string
	// CertFile and KeyFile are the API server's self-signed certificate. It is good for any server on 127.0.0.1, such as a webhook.
	CertFile, KeyFile string
	Cloud             *cloud.Cloud
	// The processes can be stopped and restarted. Karpenter is nil until it is started.
	Etcd, APIServer, ControllerManager, Scheduler, Karpenter *process.Process

	apiAddress, cloudURL string
	fleet                *kubelet.Fleet
}

// Start returns a cluster that lasts until the test and its subtests end. It waits its turn if too many are running.
func Start(t testing.TB, options Options) *Cluster {
	t.Helper()
	takeSlot(t)
	c := &Cluster{t: t, parts: &parts{Dir: process.Dir(t, "cluster"), apiAddress: process.FreeAddress(t)}}
	c.writeCertificate()
	c.connect()
	c.startAPIServer(c.startEtcd(), options)
	c.startControllers(options)
	c.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: Namespace}})
	c.authorizeNodeobit()
	c.startCloud(options.Cloud)
	if options.Karpenter {
		c.StartKarpenter()
	}
	return c
}

// For returns the same cluster for use in a subtest.
func (c *Cluster) For(t testing.TB) *Cluster { return &Cluster{parts: c.parts, t: t} }

// WriteFile puts a file in the cluster's directory and returns its path.
func (c *Cluster) WriteFile(name, content string) string {
	c.t.Helper()
	path := filepath.Join(c.Dir, name)
	require.NoError(c.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// ctx is not the test's context, which has ended by the time that cleanups run.
func (c *Cluster) ctx() context.Context { return context.WithoutCancel(c.t.Context()) }

func (c *Cluster) connect() {
	// The user agent becomes the field manager, so a test's writes look like a person's.
	c.Config = c.restConfig(AdminUser, "kubectl")
	var err error
	c.Clientset, err = kubernetes.NewForConfig(c.Config)
	require.NoError(c.t, err)
	c.Client, err = client.NewWithWatch(c.Config, client.Options{})
	require.NoError(c.t, err)
}

func (c *Cluster) startCloud(config cloud.Config) {
	api := c.restConfig(kubeletUser, "kubelet")
	api.ContentType = "application/vnd.kubernetes.protobuf"
	clientset, err := kubernetes.NewForConfig(api)
	require.NoError(c.t, err)
	c.fleet, err = kubelet.StartFleet(c.t.Context(), clientset)
	require.NoError(c.t, err)
	c.Cloud = cloud.New(c.fleet, config)
	server := httptest.NewServer(c.Cloud.Handler())
	c.t.Cleanup(server.Close)
	c.cloudURL = server.URL
}
