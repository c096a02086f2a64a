# Generated from deploy/chart by "make generate". Apply deploy/crds too: it is apart, so that deleting this keeps the history.
apiVersion: v1
kind: Namespace
metadata:
  name: nodeobit
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: nodeobit
  labels:
    app.kubernetes.io/name: nodeobit
    app.kubernetes.io/instance: "nodeobit"
    app.kubernetes.io/version: "0.2.0"
description: Schedules nodeobit before ordinary pods, without evicting any.
value: 1000000
preemptionPolicy: Never
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: nodeobit
  namespace: "nodeobit"
  labels:
    app.kubernetes.io/name: nodeobit
    app.kubernetes.io/instance: "nodeobit"
    app.kubernetes.io/version: "0.2.0"
spec:
  # nodeobit must never be what blocks a drain: not with one replica, and not when it is broken.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: nodeobit
      app.kubernetes.io/component: controller
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/instance: nodeobit
    app.kubernetes.io/name: nodeobit
    app.kubernetes.io/version: 0.2.0
  name: nodeobit
  namespace: nodeobit
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: nodeobit
    app.kubernetes.io/name: nodeobit
    app.kubernetes.io/version: 0.2.0
  name: nodeobit
rules:
  - apiGroups:
    - ""
    resources:
    - nodes
    - pods
    - events
    verbs:
    - list
    - watch
  - apiGroups:
    - karpenter.sh
    resources:
    - nodeclaims
    verbs:
    - list
    - watch
  - apiGroups:
    - karpenter.sh
    resources:
    - nodepools
    verbs:
    - list
    - watch
  - apiGroups:
    - policy
    resources:
    - poddisruptionbudgets
    verbs:
    - list
    - watch
  - apiGroups:
    - apps
    resources:
    - deployments
    - statefulsets
    verbs:
    - list
    - watch
  - apiGroups:
    - storage.k8s.io
    resources:
    - volumeattachments
    verbs:
    - list
    - watch
  - apiGroups:
    - nodeobit.dev
    resources:
    - nodedisruptions
    verbs:
    - get
    - list
    - watch
    - create
    - update
    - delete
---
# For people who run `nodeobit list` and `nodeobit why`. The chart binds it to nobody.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodeobit-history-reader
  labels:
    app.kubernetes.io/name: nodeobit
    app.kubernetes.io/instance: "nodeobit"
    app.kubernetes.io/version: "0.2.0"
rules:
  - apiGroups: [nodeobit.dev]
    resources: [nodedisruptions, workloaddisruptions]
    verbs: [get, list, watch]
---
# Whoever may view a namespace may learn what happened to its workloads.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodeobit-view
  labels:
    app.kubernetes.io/name: nodeobit
    app.kubernetes.io/instance: "nodeobit"
    app.kubernetes.io/version: "0.2.0"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [nodeobit.dev]
    resources: [workloaddisruptions]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: nodeobit
    app.kubernetes.io/name: nodeobit
    app.kubernetes.io/version: 0.2.0
  name: nodeobit
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: nodeobit
subjects:
  - kind: ServiceAccount
    name: nodeobit
    namespace: "nodeobit"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/instance: nodeobit
    app.kubernetes.io/name: nodeobit
    app.kubernetes.io/version: 0.2.0
  name: nodeobit
  namespace: kube-node-lease
rules:
  - apiGroups:
    - coordination.k8s.io
    resources:
    - leases
    verbs:
    - list
    - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/instance: nodeobit
    app.kubernetes.io/name: nodeobit
    app.kubernetes.io/version: 0.2.0
  name: nodeobit
  namespace: nodeobit
rules:
  - apiGroups:
    - coordination.k8s.io
    resources:
    - leases
    verbs:
    - create
  - apiGroups:
    - coordination.k8s.io
    resourceNames:
    - nodeobit
    resources:
    - leases
    verbs:
    - get
    - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: nodeobit
    app.kubernetes.io/name: nodeobit
    app.kubernetes.io/version: 0.2.0
  name: nodeobit
  namespace: kube-node-lease
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodeobit
subjects:
  - kind: ServiceAccount
    name: nodeobit
    namespace: "nodeobit"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: nodeobit
    app.kubernetes.io/name: nodeobit
    app.kubernetes.io/version: 0.2.0
  name: nodeobit
  namespace: nodeobit
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodeobit
subjects:
  - kind: ServiceAccount
    name: nodeobit
    namespace: "nodeobit"
---
apiVersion: v1
kind: Service
metadata:
  name: nodeobit
  namespace: "nodeobit"
  labels:
    app.kubernetes.io/name: nodeobit
    app.kubernetes.io/instance: "nodeobit"
    app.kubernetes.io/version: "0.2.0"
    app.kubernetes.io/component: controller
spec:
  selector:
    app.kubernetes.io/name: nodeobit
    app.kubernetes.io/component: controller
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: nodeobit
  namespace: "nodeobit"
  labels:
    app.kubernetes.io/name: nodeobit
    app.kubernetes.io/instance: "nodeobit"
    app.kubernetes.io/version: "0.2.0"
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: nodeobit
      app.kubernetes.io/component: controller
  template:
    metadata:
      labels:
        app.kubernetes.io/component: controller
        app.kubernetes.io/instance: nodeobit
        app.kubernetes.io/name: nodeobit
        app.kubernetes.io/version: 0.2.0
    spec:
      serviceAccountName: nodeobit
      priorityClassName: "nodeobit"
      enableServiceLinks: false
      securityContext:
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: nodeobit
              app.kubernetes.io/component: controller
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          nodeTaintsPolicy: Honor
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: nodeobit
              app.kubernetes.io/component: controller
      containers:
        - name: nodeobit
          image: "localhost/nodeobit:0.2.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 50m
              memory: 128Mi
          args:
            - run
            - --leader-elect
            - --namespace=nodeobit
          env:
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef: {resource: limits.memory, divisor: "1"}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 5
            timeoutSeconds: 5
