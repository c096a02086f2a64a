package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The labels of a record.
const (
	// StateLabel holds a [State].
	StateLabel = "nodeobit.dev/state"
	// SeverityLabel holds the worst severity among the findings, and is absent if there are none.
	SeverityLabel = "nodeobit.dev/severity"
)

// ClosedAnnotation holds when the disruption closed, in RFC 3339. Retention counts from then.
const ClosedAnnotation = "nodeobit.dev/closed"

// InstallationAnnotation holds the namespace of the installation that keeps the record. A `run` that is
// no installation leaves such a record alone.
const InstallationAnnotation = "nodeobit.dev/installation"

// State is how far a record has come.
type State string

// The states, in order.
const (
	Open   State = "open"   // the obituary still changes
	Unsent State = "unsent" // the obituary is final, and its trace waits for the collector
	Done   State = "done"   // the trace was delivered or refused for good, or there is no collector
)

// GzipJSON is the encoding of an [Obituary]: an element of `nodeobit audit -o json`, compressed with gzip.
const GzipJSON = "json+gzip"

// GzipOTLP is the encoding of [Spans]: an OTLP TracesData message in protobuf, compressed with gzip.
const GzipOTLP = "otlp+gzip"

// NodeDisruption is the record of one disruption of one node. Its name is its trace's ID.
// nodeobit writes it, and `nodeobit why` reads it out.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=obit;obits
// +kubebuilder:printcolumn:name=Node,type=string,JSONPath=`.summary.node`
// +kubebuilder:printcolumn:name=Cause,type=string,JSONPath=`.summary.cause`
// +kubebuilder:printcolumn:name=Step,type=string,JSONPath=`.summary.step`
// +kubebuilder:printcolumn:name=Outcome,type=string,JSONPath=`.summary.outcome`
// +kubebuilder:printcolumn:name=Findings,type=string,JSONPath=`.summary.findings`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.summary.start`
// +kubebuilder:printcolumn:name=NodeClaim,type=string,JSONPath=`.summary.nodeClaim`,priority=1
// +kubebuilder:printcolumn:name=Pool,type=string,JSONPath=`.summary.pool`,priority=1
// +kubebuilder:printcolumn:name=State,type=string,JSONPath=`.metadata.labels.nodeobit\.dev/state`,priority=1
type NodeDisruption struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// Summary repeats the main points of the obituary.
	Summary Summary `json:"summary,omitzero"`
	// Obituary says all that is known of the disruption. It never changes once the disruption has closed.
	Obituary Obituary `json:"obituary,omitzero"`
	// Spans are the trace's sealed spans, in the order in which they were sealed. They are removed once the trace is sent.
	Spans *Spans `json:"spans,omitempty"`
	// Early is the obituary from which release 0.1.0 sent a stalled disruption's finished spans ahead of the rest.
	Early *Obituary `json:"early,omitempty"`
	// EarlySent is true once those spans need not be sent again.
	EarlySent bool `json:"earlySent,omitempty"`
}

// Summary is what can be read of a record without unpacking it.
// ---
// The server's own check of a time lets through spellings that would fail every list of records.
type Summary struct {
	// Node is empty for a NodeClaim that never had one.
	Node       string `json:"node,omitempty"`
	NodeUID    string `json:"nodeUID,omitempty"`
	NodeClaim  string `json:"nodeClaim,omitempty"`
	ProviderID string `json:"providerID,omitempty"`
	Pool       string `json:"pool,omitempty"`
	// Cause is why the node was disrupted, such as underutilized or instance-lost.
	Cause   string `json:"cause,omitempty"`
	Planned bool   `json:"planned,omitempty"`
	// Step is the step that a disruption in progress is waiting on.
	Step string `json:"step,omitempty"`
	// Outcome is in-progress, terminated, cancelled, recovered or drained.
	Outcome string `json:"outcome,omitempty"`
	// Findings names the rules that found something, worst first, separated by commas.
	Findings string `json:"findings,omitempty"`
	// Replacements names the NodeClaims that were launched to replace the node.
	Replacements []string `json:"replacements,omitempty"`
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^[0-9-]{10}T[0-9:.]+(Z|[+-][0-9:]{5})$`
	Start metav1.Time `json:"start,omitzero"`
	// End is when the outcome was reached.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^[0-9-]{10}T[0-9:.]+(Z|[+-][0-9:]{5})$`
	End metav1.Time `json:"end,omitzero"`
	// ExpectedUntil is when the node's symptoms stop being expected.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^[0-9-]{10}T[0-9:.]+(Z|[+-][0-9:]{5})$`
	ExpectedUntil metav1.Time `json:"expectedUntil,omitzero"`
}

// Obituary is packed, so that thousands cost the API server little, and nothing alters one unnoticed.
type Obituary struct {
	// Encoding is json+gzip: an element of `nodeobit audit -o json`, compressed.
	Encoding string `json:"encoding,omitempty"`
	Data     []byte `json:"data,omitempty"`
}

// Spans are stored whole, with their resource, so that any release sends a span as the first one did.
type Spans struct {
	// Encoding is otlp+gzip: an OTLP TracesData message in protobuf, compressed.
	Encoding string `json:"encoding,omitempty"`
	Data     []byte `json:"data,omitempty"`
	// Sent is how many of them, from the first, need not be sent again.
	Sent int `json:"sent,omitempty"`
}

// NodeDisruptionList is a list of records.
//
// +kubebuilder:object:root=true
type NodeDisruptionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []NodeDisruption `json:"items"`
}
