announce:
  cleanup: true
await-balancers:
  cleanup: true
collect-leases:
  cleanup: false
drain-first:
  cleanup: true
drain-tolerating:
  cleanup: true
  webhooks:
    /drain-tolerating:
      admissionReviewVersions:
      - v1
      clientConfig: {}
      failurePolicy: Ignore
      matchConditions:
      - expression: has(object.spec.tolerations) && object.spec.tolerations.exists(t,
          !has(t.key) || t.key.startsWith('karpenter.sh/'))
        name: may-tolerate
      name: drain-tolerating.nodeobit.dev
      namespaceSelector:
        matchLabels:
          nodeobit.dev/protect: "true"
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
pre-stop:
  cleanup: true
  webhooks:
    /pre-stop:
      admissionReviewVersions:
      - v1
      clientConfig: {}
      failurePolicy: Ignore
      matchConditions:
      - expression: object.spec.containers.exists(c, !has(c.lifecycle) || !has(c.lifecycle.preStop))
        name: no-pre-stop
      name: pre-stop.nodeobit.dev
      namespaceSelector:
        matchLabels:
          nodeobit.dev/protect: "true"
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
surge:
  cleanup: true
  webhooks:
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
    /surge:
      admissionReviewVersions:
      - v1
      clientConfig: {}
      failurePolicy: Ignore
      name: surge.nodeobit.dev
      namespaceSelector:
        matchLabels:
          nodeobit.dev/protect: "true"
      rules:
      - apiGroups:
        - ""
        apiVersions:
        - v1
        operations:
        - CREATE
        resources:
        - pods/eviction
        scope: Namespaced
      sideEffects: NoneOnDryRun
      timeoutSeconds: 2
