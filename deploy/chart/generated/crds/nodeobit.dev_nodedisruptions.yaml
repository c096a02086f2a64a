---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.20.1
  name: nodedisruptions.nodeobit.dev
spec:
  group: nodeobit.dev
  names:
    kind: NodeDisruption
    listKind: NodeDisruptionList
    plural: nodedisruptions
    shortNames:
    - obit
    - obits
    singular: nodedisruption
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .summary.node
      name: Node
      type: string
    - jsonPath: .summary.cause
      name: Cause
      type: string
    - jsonPath: .summary.step
      name: Step
      type: string
    - jsonPath: .summary.outcome
      name: Outcome
      type: string
    - jsonPath: .summary.findings
      name: Findings
      type: string
    - jsonPath: .summary.start
      name: Age
      type: date
    - jsonPath: .summary.nodeClaim
      name: NodeClaim
      priority: 1
      type: string
    - jsonPath: .summary.pool
      name: Pool
      priority: 1
      type: string
    - jsonPath: .metadata.labels.nodeobit\.dev/state
      name: State
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          NodeDisruption is the record of one disruption of one node. Its name is its trace's ID.
          nodeobit writes it, and `nodeobit why` reads it out.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          early:
            description: Early is the obituary from which release 0.1.0 sent a stalled
              disruption's finished spans ahead of the rest.
            properties:
              data:
                format: byte
                type: string
              encoding:
                description: 'Encoding is json+gzip: an element of `nodeobit audit
                  -o json`, compressed.'
                type: string
            type: object
          earlySent:
            description: EarlySent is true once those spans need not be sent again.
            type: boolean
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
          obituary:
            description: Obituary says all that is known of the disruption. It never
              changes once the disruption has closed.
            properties:
              data:
                format: byte
                type: string
              encoding:
                description: 'Encoding is json+gzip: an element of `nodeobit audit
                  -o json`, compressed.'
                type: string
            type: object
          spans:
            description: Spans are the trace's sealed spans, in the order in which
              they were sealed. They are removed once the trace is sent.
            properties:
              data:
                format: byte
                type: string
              encoding:
                description: 'Encoding is otlp+gzip: an OTLP TracesData message in
                  protobuf, compressed.'
                type: string
              sent:
                description: Sent is how many of them, from the first, need not be
                  sent again.
                type: integer
            type: object
          summary:
            description: Summary repeats the main points of the obituary.
            properties:
              cause:
                description: Cause is why the node was disrupted, such as underutilized
                  or instance-lost.
                type: string
              end:
                description: End is when the outcome was reached.
                format: date-time
                pattern: ^[0-9-]{10}T[0-9:.]+(Z|[+-][0-9:]{5})$
                type: string
              expectedUntil:
                description: ExpectedUntil is when the node's symptoms stop being
                  expected.
                format: date-time
                pattern: ^[0-9-]{10}T[0-9:.]+(Z|[+-][0-9:]{5})$
                type: string
              findings:
                description: Findings names the rules that found something, worst
                  first, separated by commas.
                type: string
              node:
                description: Node is empty for a NodeClaim that never had one.
                type: string
              nodeClaim:
                type: string
              nodeUID:
                type: string
              outcome:
                description: Outcome is in-progress, terminated, cancelled, recovered
                  or drained.
                type: string
              planned:
                type: boolean
              pool:
                type: string
              providerID:
                type: string
              replacements:
                description: Replacements names the NodeClaims that were launched
                  to replace the node.
                items:
                  type: string
                type: array
              start:
                format: date-time
                pattern: ^[0-9-]{10}T[0-9:.]+(Z|[+-][0-9:]{5})$
                type: string
              step:
                description: Step is the step that a disruption in progress is waiting
                  on.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources: {}
