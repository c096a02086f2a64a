deployment:
    - KubeDeploymentReplicasMismatch
node:
    - KubeNodeNotReady
    - KubeNodeUnreachable
    - KubeNodeReadinessFlapping
    - KubeletInstanceUnreachable
pod:
    - KubePodNotReady
