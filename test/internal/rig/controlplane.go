package rig

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/programs"
)

var controllers = []string{
	"daemonset-controller", "deployment-controller", "disruption-controller", "garbage-collector-controller", "job-controller",
	"namespace-controller", "node-lifecycle-controller", "pod-garbage-collector-controller", "replicaset-controller",
	"statefulset-controller", "taint-eviction-controller", "clusterrole-aggregation-controller",
}

// The weight makes a pod's preferred node win over spreading, so that a test can say where a pod starts.
const schedulerConfig = `
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {kubeconfig: %q, qps: 200, burst: 400}
leaderElection: {leaderElect: false}
podMaxBackoffSeconds: 2
profiles:
- plugins:
    score:
      enabled: [{name: NodeAffinity, weight: 100}]
`

// With memory to spare, collecting garbage less often saves a good part of the control plane's processor time.
var lazyGC = []string{"GOGC=300"}

func (c *Cluster) startEtcd() (url string) {
	url, peer := "http://"+process.FreeAddress(c.t), "http://"+process.FreeAddress(c.t)
	c.Etcd = process.Start(c.t, process.Spec{
		Path: programs.Etcd.Path(c.t),
		Args: []string{
			"--data-dir=" + c.t.TempDir(), "--unsafe-no-fsync", "--log-level=error",
			"--listen-client-urls=" + url, "--advertise-client-urls=" + url,
			"--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer, "--initial-cluster=default=" + peer,
		},
		Env:   lazyGC,
		Ready: process.HTTPReady(url + "/health"),
	})
	return url
}

func (c *Cluster) startAPIServer(etcd string, options Options) {
	c.APIServer = process.Start(c.t, process.Spec{
		Path: programs.KubeAPIServer.Path(c.t),
		Args: append([]string{
			"--etcd-servers=" + etcd,
			"--bind-address=127.0.0.1", "--secure-port=" + process.Port(c.apiAddress),
			"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=198.51.100.0/24",
			"--tls-cert-file=" + c.CertFile, "--tls-private-key-file=" + c.KeyFile,
			"--authorization-mode=RBAC", "--token-auth-file=" + c.writeTokens(),
			"--service-account-issuer=https://kubernetes.default.svc",
			"--service-account-key-file=" + c.KeyFile, "--service-account-signing-key-file=" + c.KeyFile,
			"--disable-admission-plugins=ServiceAccount", "--profiling=false",
			"--audit-policy-file=" + c.WriteFile("audit-policy.yaml", auditPolicy),
			"--audit-log-path=" + filepath.Join(c.Dir, auditLog),
		}, options.APIServerFlags...),
		Env: lazyGC,
		Ready: func() bool {
			return c.Clientset.Discovery().RESTClient().Get().AbsPath("/readyz").Do(c.ctx()).Error() == nil
		},
	})
}

// startControllers does not wait for them: whatever needs them waits for its own result.
func (c *Cluster) startControllers(options Options) {
	c.ControllerManager = process.Start(c.t, process.Spec{
		Path: programs.KubeControllerManager.Path(c.t),
		Args: append([]string{
			"--kubeconfig=" + c.Kubeconfig(controllerManagerUser), "--leader-elect=false", "--secure-port=0",
			"--controllers=" + strings.Join(controllers, ","), "--kube-api-qps=200", "--kube-api-burst=400",
			"--node-monitor-period=1s", "--node-monitor-grace-period=" + cmp.Or(options.NodeMonitorGracePeriod, 15*time.Second).String(),
		}, options.ControllerManagerFlags...),
		Env: lazyGC,
	})
	config := c.WriteFile("scheduler.yaml", fmt.Sprintf(schedulerConfig, c.Kubeconfig(schedulerUser)))
	c.Scheduler = process.Start(c.t,
		process.Spec{Path: programs.KubeScheduler.Path(c.t), Args: []string{"--config=" + config, "--secure-port=0"}, Env: lazyGC})
}
