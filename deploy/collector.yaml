# An OpenTelemetry Collector (the contrib or k8s distribution) that samples traces, and keeps every one of nodeobit's.
# To add this to a Collector that you have, copy the first two policies.
#
# It needs Collector 0.144 or later, where the exporter is named otlp_grpc. For an older one, write otlp instead, in both places.
receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:POD_IP:-localhost}:4317
      http:
        endpoint: ${env:POD_IP:-localhost}:4318

processors:
  tail_sampling:
    decision_wait: 10s
    # A trace is kept if any policy keeps it.
    policies:
      # Every span carries this attribute, since most spans are sent minutes before their root.
      - name: node-disruptions
        type: boolean_attribute
        boolean_attribute:
          key: nodeobit.disruption
          value: true
      - name: node-births
        type: boolean_attribute
        boolean_attribute:
          key: nodeobit.birth
          value: true
      - name: errors
        type: status_code
        status_code:
          status_codes: [ERROR]
      - name: a-sample-of-the-rest
        type: probabilistic
        probabilistic:
          sampling_percentage: 1
  batch: {}

exporters:
  # Tempo or Jaeger, such as tempo.monitoring:4317.
  otlp_grpc:
    endpoint: ${env:TRACE_BACKEND}
    tls:
      insecure: true # remove this if the backend serves TLS

service:
  pipelines:
    traces:
      receivers: [otlp]
      processors: [tail_sampling, batch]
      exporters: [otlp_grpc]
