package format

import (
	"path"
	"strings"

	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/collect"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/frame"
	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

// gkeAuditLog reads Cloud Audit Logs: the API server's requests as GKE stores them, and Compute Engine's system events.
type gkeAuditLog struct{ *collect.File }

func newGKEAuditLog(file *collect.File) frame.Format {
	return frame.Format{Entry: gkeAuditLog{file}.read}
}

// auditPayload has the fields that are read of google.cloud.audit.AuditLog.
type auditPayload struct {
	Service  string `json:"serviceName"`
	Method   string `json:"methodName"`
	Resource string `json:"resourceName"`
	Caller   struct {
		Name string `json:"principalEmail"`
	} `json:"authenticationInfo"`
	Metadata struct {
		UserAgent string `json:"callerSuppliedUserAgent"`
	} `json:"requestMetadata"`
	Status struct {
		Code int `json:"code"`
	} `json:"status"`
}

var payloadDecoder = loosejson.NewDecoder[auditPayload]()

func (f gkeAuditLog) read(entry frame.Entry, from frame.Origin) error {
	raw := entry.Get("protoPayload")
	if raw == nil || raw[0] != '{' {
		return frame.ErrOtherFormat
	}
	var p auditPayload
	if err := payloadDecoder.Decode(raw, &p); err != nil {
		return err
	}
	at := f.Instant(entry.Stamp().Within(from.Stamp))
	if p.Service != "k8s.io" && !strings.HasPrefix(p.Method, "io.k8s.") {
		return emitOfInstance(f.File, []string{path.Base(p.Resource)}, disruptor.ReadComputeEngine(p.Method), at, from.Line)
	}
	q := request{file: f.File, source: f.Source(from.Line)}
	q.body, q.answer = loosejson.Member(raw, "request"), loosejson.Member(raw, "response")
	q.Verb, q.URI = p.Method[strings.LastIndexByte(p.Method, '.')+1:], "/apis/"+p.Resource
	q.User.Name, q.UserAgent, q.Received = p.Caller.Name, p.Metadata.UserAgent, at
	if p.Status.Code != 0 {
		_ = statusDecoder.Decode(q.answer, &q.Status) // it names the budget, if there is an answer
		q.Status.Code = httpStatusOf(p.Status.Code)
	}
	return q.read(from)
}

// httpStatusOf tells apart only what is read: the log has gRPC's codes.
func httpStatusOf(code int) int {
	const resourceExhausted = 8
	if code == resourceExhausted {
		return statusRefusedEviction
	}
	return firstFailureStatus
}
