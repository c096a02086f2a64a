---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.20.1
  name: workloaddisruptions.nodeobit.dev
spec:
  group: nodeobit.dev
  names:
    kind: WorkloadDisruption
    listKind: WorkloadDisruptionList
    plural: workloaddisruptions
    singular: workloaddisruption
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .workload.name
      name: Workload
      type: string
    - jsonPath: .cause
      name: Cause
      type: string
    - jsonPath: .start
      name: Age
      type: date
    - jsonPath: .harm
      name: Harm
      type: string
    - jsonPath: .node
      name: Node
      priority: 1
      type: string
    - jsonPath: .fix
      name: Fix
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          WorkloadDisruption tells a team what the disruption of a node did to one of its workloads. It names nothing of any other
          namespace, and is deleted with the NodeDisruption that it comes from.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          asOf:
            format: date-time
            pattern: ^[0-9-]{10}T[0-9:.]+(Z|[+-][0-9:]{5})$
            type: string
          cause:
            description: Cause is why the node was disrupted, such as drifted or instance-lost.
            type: string
          fix:
            type: string
          harm:
            description: Harm says what happened to the workload, and Fix what to
              do about it.
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          node:
            type: string
          ongoing:
            description: Ongoing is true if the workload was not back at asOf.
            type: boolean
          outage:
            description: Outage is for how long no pod of the workload served.
            pattern: ^([0-9.]+(h|m|s|ms))+$
            type: string
          planned:
            type: boolean
          pods:
            description: Pods are the first 100 that it lost.
            items:
              type: string
            type: array
          rule:
            description: Rule is workload-outage or work-lost.
            type: string
          severity:
            type: string
          start:
            format: date-time
            pattern: ^[0-9-]{10}T[0-9:.]+(Z|[+-][0-9:]{5})$
            type: string
          traceID:
            type: string
          workload:
            description: Workload is a controller in the same namespace, or a pod
              that had none.
            properties:
              kind:
                type: string
              name:
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources: {}
