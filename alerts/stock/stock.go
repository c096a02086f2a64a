// Package stock names the alerts of kubernetes-mixin that a planned termination can feed, by what their
// labels identify.
package stock

// NodeAlerts have a node label.
func NodeAlerts() []string {
	return []string{"KubeNodeNotReady", "KubeNodeUnreachable", "KubeNodeReadinessFlapping", "KubeletInstanceUnreachable"}
}

// PodAlerts have namespace and pod labels.
func PodAlerts() []string { return []string{"KubePodNotReady"} }

// DaemonSetAlerts have namespace and daemonset labels.
func DaemonSetAlerts() []string { return []string{"KubeDaemonSetRolloutStuck"} }

// DeploymentAlerts have namespace and deployment labels. A surge can feed them.
func DeploymentAlerts() []string { return []string{"KubeDeploymentReplicasMismatch"} }
