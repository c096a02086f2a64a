apiVersion: v2
name: nodeobit
description: An obituary for every node that leaves a Kubernetes cluster
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.28.0-0"
home: https://github.com/nodeobit/nodeobit
keywords: [karpenter, nodes, opentelemetry, prometheus]
