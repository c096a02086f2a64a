package format

import (
	"bytes"
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/collect"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/frame"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
	"github.com/nodeobit/nodeobit/lifecycle/internal/apijson"
	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// auditLog reads the API server's audit log.
type auditLog struct{ *collect.File }

func newAuditLog(file *collect.File) frame.Format {
	return frame.Format{Entry: auditLog{file}.readAuditEvent, Columns: []string{"verb"}}
}

// auditEvent has the fields that are read of an audit.k8s.io Event.
type auditEvent struct {
	Stage     string    `json:"stage"`
	Verb      string    `json:"verb"`
	URI       string    `json:"requestURI"`
	UserAgent string    `json:"userAgent"`
	User      auditUser `json:"user"`
	As        auditUser `json:"impersonatedUser"`
	Object    struct {
		Group       string `json:"apiGroup"`
		Resource    string `json:"resource"`
		Subresource string `json:"subresource"`
		Namespace   string `json:"namespace"`
		Name        string `json:"name"`
	} `json:"objectRef"`
	Status   auditStatus `json:"responseStatus"`
	Received time.Time   `json:"requestReceivedTimestamp"`
	Answered time.Time   `json:"stageTimestamp"`
}

type auditStatus struct {
	Code    int `json:"code"`
	Details struct {
		Causes []struct {
			Message string `json:"message"`
		} `json:"causes"`
	} `json:"details"`
}

const firstFailureStatus, statusRefusedEviction = 300, 429

type auditUser struct {
	Name string `json:"username"`
}

var (
	auditDecoder  = loosejson.NewDecoder[auditEvent]()
	statusDecoder = loosejson.NewDecoder[auditStatus]()
	patchDecoder  = loosejson.NewDecoder[corev1.Node]()

	auditedKinds = map[string]string{"nodes": "Node", "nodeclaims": "NodeClaim", "pods": "Pod", "leases": "Lease", "events": "Event",
		"poddisruptionbudgets": "PodDisruptionBudget", "volumeattachments": "VolumeAttachment"}
	readiness = map[corev1.ConditionStatus]lifecycle.FactKind{
		corev1.ConditionTrue: lifecycle.Ready, corev1.ConditionFalse: lifecycle.NotReady, corev1.ConditionUnknown: lifecycle.Unknown}
	resourcePath = regexp.MustCompile(`/v1(?:beta1)?/(?:namespaces/([^/]+)/)?([a-z]+)(?:/([^/]+))?(?:/([a-z]+))?$`)
	budgetName   = regexp.MustCompile(`disruption budget (\S+) `)
	// machinery removes nodes as the last step of something else, or is a disruptor.
	machinery = regexp.MustCompile(`^(system|eks|aks):|^aksService$|karpenter|cloud-controller|autoscaler|@container-engine-robot\.`)
)

// request is one successful write, or a refused eviction.
type request struct {
	auditEvent
	file   *collect.File
	source lifecycle.Source
	// body is absent at the Metadata level, and answer below the RequestResponse level.
	body, answer []byte
}

// readAuditEvent reads an audit Event, whole or as the dotted fields of a CloudWatch query.
func (f auditLog) readAuditEvent(entry frame.Entry, from frame.Origin) error {
	if !entry.Has("verb") || !entry.Has("auditID", "objectRef", "requestURI", "objectRef.resource") {
		return frame.ErrOtherFormat
	}
	q := request{file: f.File, source: f.Source(from.Line), body: entry.Get("requestObject"), answer: entry.Get("responseObject")}
	if err := auditDecoder.Decode(entry.Raw, &q.auditEvent); err != nil {
		return err
	}
	q.Received = cmp.Or(q.Received, q.Answered).UTC()
	if q.Received.IsZero() {
		q.Received = f.Instant(entry.Stamp().Within(from.Stamp))
	}
	return q.read(from)
}

func (q *request) read(from frame.Origin) error {
	if q.Received.IsZero() {
		return skip.ErrNoTime
	}
	q.file.Saw(q.Received)
	writes := slices.Contains([]string{"create", "update", "patch", "delete"}, q.Verb)
	if !q.completeObject() || !writes || q.Stage != "" && q.Stage != "ResponseComplete" {
		return nil
	}
	if q.Object.Subresource == "eviction" && q.Status.Code == statusRefusedEviction {
		q.refusedEviction()
	}
	if q.Status.Code >= firstFailureStatus {
		return nil
	}
	hasState := q.readState(from)
	switch q.Object.Resource {
	case "nodes":
		q.readNode(hasState)
	case "nodeclaims":
		q.readClaim()
	case "pods":
		q.readPod(hasState)
	case "leases":
		q.readLease()
	}
	return nil
}

// completeObject fills in from the URI what a query left out, and reports whether the request matters.
func (q *request) completeObject() bool {
	uri, err := url.Parse(q.URI)
	if err != nil {
		uri = &url.URL{}
	}
	if o := &q.Object; o.Resource == "" || o.Name == "" || o.Resource == "pods" && o.Subresource == "" {
		if m := resourcePath.FindStringSubmatch(uri.Path); m != nil {
			o.Namespace, o.Resource, o.Name, o.Subresource = cmp.Or(o.Namespace, m[1]), m[2], cmp.Or(o.Name, m[3]), m[4]
		}
	}
	dryRun := uri.Query().Has("dryRun") || loosejson.Member(q.body, "dryRun") != nil ||
		loosejson.Member(loosejson.Member(q.body, "deleteOptions"), "dryRun") != nil
	if path, grouped := strings.CutPrefix(uri.Path, "/apis/"); grouped {
		q.Object.Group, _, _ = strings.Cut(path, "/")
	}
	kind := auditedKinds[q.Object.Resource]
	return kind != "" && !kube.IsForeign(kind, q.Object.Group) && !dryRun
}

// readState reads the object that the server answered with, as a watch would have shown it.
func (q *request) readState(from frame.Origin) bool {
	c := loosejson.At(q.answer)
	object, err := apijson.Read(&c, metav1.TypeMeta{})
	if err != nil {
		return false
	}
	change := kube.Change{Seen: cmp.Or(q.Answered, q.Received), Type: watch.Modified, Object: object}
	deleting, grace := object.GetDeletionTimestamp() != nil || q.Verb == "delete", object.GetDeletionGracePeriodSeconds()
	if q.Verb == "create" {
		change.Type = watch.Added
	} else if deleting && (len(object.GetFinalizers()) == 0 || q.removesFinalizers()) && (grace == nil || *grace == 0) {
		change.Type = watch.Deleted
	}
	return q.file.EmitChange(change, from.Line) == nil
}

// removesFinalizers is needed because the server answers the removal of the last with the object as it was.
func (q *request) removesFinalizers() bool {
	left := loosejson.Member(loosejson.Member(q.body, "metadata"), "finalizers")
	return string(left) == "null" || string(left) == "[]"
}

func (q *request) states(about lifecycle.Subject, facts ...lifecycle.Fact) {
	for i := range facts {
		facts[i].At = q.Received
	}
	q.file.Emit(lifecycle.Observation{Seen: q.Received, Source: q.source, About: about, Facts: facts})
}

func (q *request) actor() string {
	name := cmp.Or(q.User.Name, q.As.Name)
	if strings.Contains(name, lifecycle.Karpenter) && strings.HasPrefix(name, "system:") ||
		strings.HasPrefix(q.UserAgent, lifecycle.Karpenter) {
		return lifecycle.Karpenter
	}
	return name
}

func (q *request) deletion(kind lifecycle.FactKind) lifecycle.Fact {
	fact := lifecycle.Fact{Kind: kind, Actor: q.actor()}
	if strings.HasPrefix(q.UserAgent, "kubectl") || fact.Actor != "" && !machinery.MatchString(fact.Actor) {
		fact.Cause = lifecycle.CauseManual
	}
	return fact
}

func (q *request) readClaim() {
	about := lifecycle.Subject{Claim: q.Object.Name}
	switch q.Verb {
	case "delete":
		q.states(about, q.deletion(lifecycle.ClaimDeleted))
	case "create":
		q.states(about, lifecycle.Fact{Kind: lifecycle.ClaimCreated})
	}
}

func (q *request) readNode(hasState bool) {
	about := lifecycle.Subject{Node: q.Object.Name}
	cordon := loosejson.Member(loosejson.Member(q.body, "spec"), "unschedulable")
	switch {
	case q.Verb == "delete":
		q.states(about, q.deletion(lifecycle.NodeDeleted))
		// The answer is a Status, and not the Node, if it had no finalizer.
		if q.answer != nil && !hasState {
			q.states(about, lifecycle.Fact{Kind: lifecycle.NodeGone})
		}
	case q.Verb == "create":
		q.states(about, lifecycle.Fact{Kind: lifecycle.Created})
	case q.Verb == "patch" && cordon != nil && !strings.Contains(q.UserAgent, kube.FieldManager):
		q.states(about, lifecycle.Fact{Kind: lifecycle.Cordoned, Off: string(cordon) != "true", Actor: q.actor()})
		if tainted := q.cordonAsMarker(); !tainted.Off {
			tainted.Off = string(cordon) != "true"
			q.states(about, tainted)
		}
	case !hasState && q.body != nil:
		q.states(about, q.nodeChanges()...)
	}
}

// cordonAsMarker finds the disruptors that are known by their cordon. A user agent's first word is its field manager.
func (q *request) cordonAsMarker() lifecycle.Fact {
	manager, _, _ := strings.Cut(q.UserAgent, "/")
	tainted, _ := q.file.Translator.Disruptors.Sample(disruptor.CordonedBy(manager))
	return tainted
}

// nodeChanges reads a write to a Node at the Request level, which shows only what changed.
func (q *request) nodeChanges() []lifecycle.Fact {
	var patch corev1.Node
	var facts []lifecycle.Fact
	if patchDecoder.Decode(q.body, &patch) != nil {
		return nil
	}
	if loosejson.Member(loosejson.Member(q.body, "spec"), "taints") != nil {
		tainted, _ := q.file.Translator.Disruptors.Sample(&patch)
		facts = append(facts, tainted)
	}
	if q.removesFinalizers() && q.actor() == lifecycle.Karpenter {
		facts = append(facts, lifecycle.Fact{Kind: lifecycle.NodeGone})
	}
	for _, c := range patch.Status.Conditions {
		if kind := readiness[c.Status]; c.Type == corev1.NodeReady && kind != "" {
			facts = append(facts, lifecycle.Fact{Kind: kind})
		}
		if c.Type == corev1.NodeReady && strings.Contains(c.Message, disruptor.ShuttingDown) {
			facts = append(facts, lifecycle.Fact{Kind: lifecycle.Shutdown})
		}
	}
	return facts
}

func (q *request) readLease() {
	if q.Verb != "delete" || q.Object.Namespace != corev1.NamespaceNodeLease {
		return
	}
	facts := []lifecycle.Fact{{Kind: lifecycle.LeaseGone}}
	if strings.HasSuffix(q.User.Name, "generic-garbage-collector") { // which acts once the owner is gone
		facts = append(facts, lifecycle.Fact{Kind: lifecycle.NodeGone, Inferred: true})
	}
	q.states(lifecycle.Subject{Node: q.Object.Name}, facts...)
}

func (q *request) tellsOfPod(p lifecycle.Pod) {
	p.Namespace, p.Name = q.Object.Namespace, q.Object.Name
	if p.Name != "" {
		q.file.Emit(lifecycle.Observation{Seen: q.Received, Source: q.source, Pod: &p})
	}
}

// evictedUID keeps an eviction from a later pod of the same name.
func (q *request) evictedUID() string {
	options := loosejson.Member(q.body, "deleteOptions")
	return string(loosejson.Text(loosejson.Member(loosejson.Member(options, "preconditions"), "uid")))
}

func (q *request) refusedEviction() {
	p := lifecycle.Pod{UID: q.evictedUID(), AliveUntil: q.Received, Fate: lifecycle.Fate{Blocked: true}}
	for _, cause := range q.Status.Details.Causes {
		if m := budgetName.FindStringSubmatch(cause.Message); m != nil {
			p.Budget = m[1]
		}
	}
	q.tellsOfPod(p)
}

func (q *request) readPod(hasState bool) {
	node, byKubelet := strings.CutPrefix(q.User.Name, "system:node:")
	switch {
	case q.Object.Subresource == "eviction":
		q.tellsOfPod(lifecycle.Pod{UID: q.evictedUID(), Fate: lifecycle.Fate{Evicted: q.Received}})
	case hasState:
	case q.Object.Subresource == "binding":
		target := loosejson.Text(loosejson.Member(loosejson.Member(q.body, "target"), "name"))
		q.tellsOfPod(lifecycle.Pod{Node: string(target), Created: q.Received})
	case byKubelet && q.Verb == "delete":
		q.tellsOfPod(lifecycle.Pod{Node: node, Fate: lifecycle.Fate{Gone: q.Received, Removed: true}})
	case byKubelet:
		p := lifecycle.Pod{Node: node}
		if bytes.Contains(q.body, []byte("imminent node shutdown")) {
			p.Killed.At = q.Received
		}
		p.Rejected = bytes.Contains(q.body, []byte(`"NodeShutdown"`))
		q.tellsOfPod(p)
	case q.Verb == "delete" && strings.HasSuffix(q.User.Name, "daemon-set-controller"):
		q.tellsOfPod(lifecycle.Pod{Profile: lifecycle.Profile{Role: lifecycle.RoleDaemonSet},
			Fate: lifecycle.Fate{Deleted: lifecycle.Stop{At: q.Received}}})
	}
}
