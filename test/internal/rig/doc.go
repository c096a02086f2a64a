// Package rig gives a test a real Kubernetes control plane, real Karpenter and simulated machines, and runs nodeobit against them.
//
// # Writing a cluster test
//
// Tests go in test/cluster. Helpers fail the test themselves, and each wait gives up after 3 minutes.
//
//	func TestConsolidation(t *testing.T) {
//		t.Parallel()
//		c := rig.Start(t, rig.Options{Karpenter: true})
//		spans := collector.Start(t)
//		c.StartNodeobit(rig.Run{Env: spans.GRPCEnv()})
//		node, _ := c.UnderutilizedNode()
//
//		node.KeepInstance()
//		c.Consolidate(node)
//		node.WaitUnknown()
//		node.RemoveInstance()
//
//		assert.Len(t, spans.WaitTrace(node.Name).Named("evict"), 2)
//	}
//
// Subtests share a cluster through c.For(t). Give their nodes and apps different names, and remember that an evicted pod can
// land on any node that it tolerates. The packages in test/internal give a test:
//
//   - rig: the cluster, its users and audit log, nodes, workloads, disruptions, and nodeobit itself.
//   - kubelet: machines that boot, run pods, shut down, hang and lose power.
//   - cloud: instances that take time to terminate, vanish or never register.
//   - karpenter: the Karpenter command, on that cloud.
//   - collector: a Collector, and the traces that it received.
//   - monitoring: kube-state-metrics, Prometheus, Alertmanager, and what it notified.
//   - jaeger: a Jaeger behind that Collector, and its search.
//   - podnet: the network from the API server to the pods, for its proxy and for webhooks. A test can block an address.
//   - helm: helm commands for the chart.
//   - proxy: a TCP proxy that hangs, cuts or refuses connections.
//   - programs, process: the path of a program; a free port; start, signal and restart.
//   - wait: polling for a condition.
//
// # How it differs from production
//
//   - A kubelet renews its Lease every: 2 s, and 10 s in production.
//   - A silent node turns Unknown after: 15 s, and 50 s in production.
//   - Karpenter checks a consolidation again after: 2 s, and 15 s in production.
//   - Karpenter's leader Lease lasts: 60 s, and 15 s in production.
//
// After the terminate call, a machine announces its shutdown in 2 seconds, stops its pods with at most 10 seconds of grace,
// critical ones last, and rejects new pods for 8 seconds more. The instance is gone 12 seconds after the call unless the test
// holds it. There is one instance type, so Karpenter never replaces a node with a cheaper one. No controller attaches volumes
// or routes Services: create VolumeAttachments in the test, and give a webhook a https://127.0.0.1 URL.
package rig
