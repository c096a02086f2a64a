package webhook

import (
	"encoding/json"
	"net/http"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/enforcer/internal/codec"
)

// largestReview is above the largest request that the API server takes.
const largestReview = 4 << 20

// Route is one mutating webhook, which is called when an object is created.
type Route struct {
	// Name is its path, and the first part of its name in the configuration.
	Name string
	// Group and Resource say for what it is called, such as "" and "pods/eviction". The other two narrow that.
	Group, Resource string
	MatchConditions []registrationv1.MatchCondition
	ObjectSelector  *metav1.LabelSelector
	// IsForProtected limits it to the protected namespaces.
	IsForProtected bool
	// HasSideEffects is true if a request that is no dry run can lead to a write.
	HasSideEffects bool
	// Admit runs on every replica, and must answer from memory.
	Admit func(*admissionv1.AdmissionRequest) Answer
}

// Answer is what a route says of a request. The zero one allows it as it is.
type Answer struct {
	patch   []addition
	refusal *metav1.Status
}

// addition is a JSON patch operation.
type addition struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// Add allows the request, with the value put at that JSON pointer.
func Add(path string, value any) Answer { return Answer{}.And(path, value) }

// And puts one more value.
func (a Answer) And(path string, value any) Answer {
	return Answer{patch: append(slices.Clip(a.patch), addition{"add", path, value})}
}

func (a Answer) label() string {
	switch {
	case a.refusal != nil:
		return "refused"
	case a.patch != nil:
		return "changed"
	}
	return "allowed"
}

// newPod decodes the pod that a request creates.
func newPod(request *admissionv1.AdmissionRequest) (*corev1.Pod, bool) {
	var pod corev1.Pod
	if request.Operation != admissionv1.Create || request.Kind.Kind != "Pod" || codec.Unmarshal(request.Object.Raw, &pod) != nil {
		return nil, false
	}
	pod.Namespace = request.Namespace
	return &pod, true
}

// Refuse denies the request. Its sender gets the HTTP code and the message.
func Refuse(code int32, message string) Answer {
	return Answer{refusal: &metav1.Status{Status: metav1.StatusFailure, Code: code, Message: message}}
}

// Handler serves the routes and the probe. Only [Refuse] denies anything: the library's handler turns an error
// or a panic into a denial, while here either fails the call, which the API server ignores.
func (s *Server) Handler() http.Handler {
	mux := http.NewServeMux()
	for _, route := range withProbe(s.Routes) {
		mux.HandleFunc("POST /"+route.Name, func(w http.ResponseWriter, r *http.Request) { s.serve(route, w, r) })
	}
	return mux
}

func withProbe(routes []Route) []Route { return append(slices.Clone(routes), probeRoute) }

func (s *Server) serve(route Route, w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := codec.Read(http.MaxBytesReader(w, r.Body, largestReview), &review); err != nil || review.Request == nil {
		http.Error(w, "the body is not an AdmissionReview of at most 4 MiB", http.StatusBadRequest)
		return
	}
	answer := route.Admit(review.Request)
	s.Answers.WithLabelValues(route.Name, answer.label()).Inc()
	response := &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: answer.refusal == nil, Result: answer.refusal}
	if answer.patch != nil {
		if patch, err := json.Marshal(answer.patch); err == nil {
			response.Patch, response.PatchType = patch, new(admissionv1.PatchTypeJSONPatch)
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: review.TypeMeta, Response: response}) // the caller has gone
}
