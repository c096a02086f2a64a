# Every permission that the chart can grant. The roles and the table in docs/security.md are made from this list.
#
# for:  always; enforcement, for any action; webhook, for any action that has one; or an action's name.
#       With "cleanup", that action's hook gets it instead.
# in:   a namespace, where "own" is nodeobit's. Without it, the whole cluster.
- {for: always, resources: [nodes, pods, events], verbs: [list, watch], why: The evidence of a disruption and of who was hurt}
- {for: always, group: karpenter.sh, resources: [nodeclaims], verbs: [list, watch], why: "Karpenter's reason and progress"}
- {for: always, group: karpenter.sh, resources: [nodepools], verbs: [list, watch], why: The budgets and limits that a rotation waits on}
- {for: always, group: policy, resources: [poddisruptionbudgets], verbs: [list, watch], why: What blocks a drain}
- {for: always, group: apps, resources: [deployments, statefulsets], verbs: [list, watch], why: "How many replicas a workload wants, so that a scale-down is no outage"}
- {for: always, group: storage.k8s.io, resources: [volumeattachments], verbs: [list, watch], why: Which volumes block a node}
- {for: always, in: kube-node-lease, group: coordination.k8s.io, resources: [leases], verbs: [list, watch], why: "When a kubelet went silent, and leaked Leases"}
- {for: always, group: nodeobit.dev, resources: [nodedisruptions], verbs: [get, list, watch, create, update, delete], why: Its own history}
- {for: always, in: own, group: coordination.k8s.io, resources: [leases], verbs: [create], why: "Leader election, and the webhook's probe. RBAC cannot limit a create to a name"}
- {for: always, in: own, group: coordination.k8s.io, resources: [leases], names: [nodeobit], verbs: [get, update], why: Leader election}

- {for: enforcement, in: own, resources: [configmaps], names: [nodeobit-pause], verbs: [get], why: The pause switch}
- {for: enforcement, resources: [nodes], verbs: [get], why: A fresh read before each write}

- {for: webhook, in: own, resources: [secrets], names: [nodeobit-webhook], verbs: [get, update], why: "The webhook's certificate"}
- {for: webhook, group: admissionregistration.k8s.io, resources: [mutatingwebhookconfigurations], names: [nodeobit-webhook], verbs: [get, patch], why: Publishes that certificate}

- {for: release-node, resources: [nodes], verbs: [patch], why: "Removes Karpenter's finalizer"}
- {for: release-node, group: karpenter.sh, resources: [nodeclaims], verbs: [get], why: A fresh read before each write}

- {for: hold-daemonsets, resources: [pods], verbs: [patch, delete], why: "Lifts its gate, and deletes a held pod whose node is gone"}

- {for: drain-first, resources: [nodes], verbs: [patch], why: Cordons and uncordons}
- {for: drain-first, resources: [pods/eviction], verbs: [create], why: "Evicts, within budgets"}
- {for: drain-first, in: default, resources: [events], verbs: [create], why: The early warning}
- {for: drain-first, group: karpenter.sh, resources: [nodeclaims], verbs: [get], why: A fresh read before each write}
- {for: drain-first, group: coordination.k8s.io, resources: [leases], names: [karpenter-leader-election], verbs: [list], why: Whether Karpenter is up}

- {for: collect-leases, in: kube-node-lease, group: coordination.k8s.io, resources: [leases], verbs: [get, delete], why: Deletes a leaked Lease}

- {for: announce, resources: [nodes/status], verbs: [patch], why: Sets and removes its condition}
- {for: announce, resources: [events], verbs: [create], why: Tells each displaced workload}
- {for: announce, group: nodeobit.dev, resources: [workloaddisruptions], verbs: [get, create, patch], why: Tells each team whose workload was hurt}
- {for: announce, group: apps, resources: [deployments, replicasets, statefulsets], verbs: [get], why: Finds that workload}
- {for: announce, group: batch, resources: [jobs], verbs: [get], why: Finds that workload}

- {for: surge, resources: [pods], verbs: [patch], why: "Marks a held pod, and moves it between its ReplicaSet and its Deployment"}
- {for: surge, group: apps, resources: [replicasets], verbs: [get], why: "Finds the pod's Deployment"}
- {for: surge, group: apps, resources: [replicasets/finalizers], verbs: [update], why: "Restores the pod's owner exactly, where the API server checks that"}
- {for: surge, resources: [namespaces, persistentvolumeclaims, resourcequotas], verbs: [list, watch], why: "What is protected, and what cannot have a second pod"}

- {for: pre-stop, resources: [services], verbs: [list, watch], why: Which pods serve}

- {for: drain-tolerating, resources: [namespaces], verbs: [list, watch], why: What is protected}
- {for: drain-tolerating, resources: [nodes], verbs: [patch], why: Labels a leaving node}
- {for: drain-tolerating, resources: [pods/eviction], verbs: [create], why: "Evicts, within budgets"}
- {for: drain-tolerating, in: own, resources: [pods], verbs: [create, delete], why: The keeper pod}

- {for: await-balancers, resources: [namespaces], verbs: [list, watch], why: Whether anything is protected}
- {for: await-balancers, in: own, resources: [pods], verbs: [create, delete], why: The keeper pod}

- {for: hold-daemonsets, cleanup: true, resources: [pods], verbs: [list, patch, delete], why: Lifts gates}
- {for: hold-daemonsets, cleanup: true, resources: [nodes], verbs: [get], why: "Whether a held pod's node is gone"}
- {for: drain-first, cleanup: true, resources: [nodes], verbs: [list, patch], why: Undoes cordons}
- {for: announce, cleanup: true, resources: [nodes], verbs: [list], why: Finds conditions}
- {for: announce, cleanup: true, resources: [nodes/status], verbs: [patch], why: Removes them}
- {for: surge, cleanup: true, resources: [pods], verbs: [list, patch], why: Hands pods back to their ReplicaSets}
- {for: surge, cleanup: true, resources: [nodes], verbs: [get], why: Whether the pod's node is leaving}
- {for: surge, cleanup: true, group: apps, resources: [replicasets], verbs: [get], why: Whether its replacement is ready}
- {for: surge, cleanup: true, group: apps, resources: [replicasets/finalizers], verbs: [update], why: "Restores the pod's owner exactly"}
- {for: pre-stop, cleanup: true, resources: [pods], verbs: [list, patch], why: Removes its annotation}
- {for: drain-tolerating, cleanup: true, resources: [nodes], verbs: [list, patch], why: Removes its label}
- {for: drain-tolerating, cleanup: true, resources: [pods], verbs: [list], why: Finds keeper pods}
- {for: drain-tolerating, cleanup: true, in: own, resources: [pods], verbs: [delete], why: Deletes them}
- {for: await-balancers, cleanup: true, resources: [pods], verbs: [list], why: Finds keeper pods}
- {for: await-balancers, cleanup: true, in: own, resources: [pods], verbs: [delete], why: Deletes them}
