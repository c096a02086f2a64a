announce:
  cleanup: true
collect-leases:
  cleanup: false
drain-first:
  cleanup: true
hold-daemonsets:
  cleanup: true
  webhooks:
    /hold-daemonsets:
      admissionReviewVersions:
      - v1
      clientConfig: {}
      failurePolicy: Ignore
      matchConditions:
      - expression: has(object.metadata.ownerReferences) && object.metadata.ownerReferences.exists(o,
          o.kind == 'DaemonSet')
        name: daemonset-pod
      name: hold-daemonsets.nodeobit.dev
      rules:
      - apiGroups:
        - ""
        apiVersions:
        - v1
        operations:
        - CREATE
        resources:
        - pods
        scope: Namespaced
      sideEffects: None
      timeoutSeconds: 2
    /probe:
      admissionReviewVersions:
      - v1
      clientConfig: {}
      failurePolicy: Ignore
      name: probe.nodeobit.dev
      objectSelector:
        matchLabels:
          nodeobit.dev/probe: "true"
      rules:
      - apiGroups:
        - coordination.k8s.io
        apiVersions:
        - v1
        operations:
        - CREATE
        resources:
        - leases
        scope: Namespaced
      sideEffects: None
      timeoutSeconds: 2
release-node:
  cleanup: false
