package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// WorkloadDisruption tells a team what the disruption of a node did to one of its workloads. It names nothing of any other
// namespace, and is deleted with the NodeDisruption that it comes from.
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name=Workload,type=string,JSONPath=`.workload.name`
// +kubebuilder:printcolumn:name=Cause,type=string,JSONPath=`.cause`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.start`
// +kubebuilder:printcolumn:name=Harm,type=string,JSONPath=`.harm`
// +kubebuilder:printcolumn:name=Node,type=string,JSONPath=`.node`,priority=1
// +kubebuilder:printcolumn:name=Fix,type=string,JSONPath=`.fix`,priority=1
type WorkloadDisruption struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Workload Workload `json:"workload,omitzero"`
	// Pods are the first 100 that it lost.
	Pods []string `json:"pods,omitempty"`
	Node string   `json:"node,omitempty"`
	// Cause is why the node was disrupted, such as drifted or instance-lost.
	Cause   string `json:"cause,omitempty"`
	Planned bool   `json:"planned,omitempty"`
	// Rule is workload-outage or work-lost.
	Rule     string `json:"rule,omitempty"`
	Severity string `json:"severity,omitempty"`
	// Harm says what happened to the workload, and Fix what to do about it.
	Harm string `json:"harm,omitempty"`
	Fix  string `json:"fix,omitempty"`
	// Outage is for how long no pod of the workload served.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9.]+(h|m|s|ms))+$`
	Outage metav1.Duration `json:"outage,omitzero"`
	// Ongoing is true if the workload was not back at asOf.
	Ongoing bool `json:"ongoing,omitempty"`
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^[0-9-]{10}T[0-9:.]+(Z|[+-][0-9:]{5})$`
	Start metav1.Time `json:"start,omitzero"`
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^[0-9-]{10}T[0-9:.]+(Z|[+-][0-9:]{5})$`
	AsOf    metav1.Time `json:"asOf,omitzero"`
	TraceID string      `json:"traceID,omitempty"`
}

// Workload is a controller in the same namespace, or a pod that had none.
type Workload struct {
	Kind string `json:"kind,omitempty"`
	Name string `json:"name,omitempty"`
}

// WorkloadDisruptionList is a list of them.
//
// +kubebuilder:object:root=true
type WorkloadDisruptionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []WorkloadDisruption `json:"items"`
}
