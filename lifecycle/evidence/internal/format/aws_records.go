package format

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/collect"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/frame"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/stamp"
	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

// awsRecords reads CloudTrail's records and EventBridge's events about EC2 instances.
type awsRecords struct{ *collect.File }

func newAWSRecords(file *collect.File) frame.Format {
	return frame.Format{Entry: awsRecords{file}.read}
}

type cloudTrailRecord struct {
	Name      string `json:"eventName"`
	Error     string `json:"errorCode"`
	UserAgent string `json:"userAgent"`
	Identity  struct {
		ARN       string `json:"arn"`
		InvokedBy string `json:"invokedBy"`
	} `json:"userIdentity"`
	Request struct {
		Instance  string `json:"instanceId"`
		Instances struct {
			Items []struct {
				ID string `json:"instanceId"`
			} `json:"items"`
		} `json:"instancesSet"`
	} `json:"requestParameters"`
	Details struct {
		Instances []string `json:"instanceIdSet"`
	} `json:"serviceEventDetails"`
}

type eventBridgeDetail struct {
	Instance      string `json:"instance-id"`
	GroupInstance string `json:"EC2InstanceId"`
	State         string `json:"state"`
	Category      string `json:"eventTypeCategory"`
	Affected      []struct {
		ID string `json:"entityValue"`
	} `json:"affectedEntities"`
}

var (
	cloudTrailDecoder  = loosejson.NewDecoder[cloudTrailRecord]()
	eventBridgeDecoder = loosejson.NewDecoder[eventBridgeDetail]()
)

func (f awsRecords) read(entry frame.Entry, from frame.Origin) error {
	switch {
	case entry.Has("CloudTrailEvent"): // lookup-events has the whole record in that string
		return frame.ErrOtherFormat
	case entry.Has("eventName") && entry.Has("eventSource"):
		return f.readCloudTrail(entry.Raw, from)
	case !entry.Has("detail-type") || !entry.Has("detail"):
		return frame.ErrOtherFormat
	case strings.HasSuffix(entry.Text("detail-type"), "via CloudTrail"):
		return f.readCloudTrail(entry.Get("detail"), from)
	}
	var detail eventBridgeDetail
	if err := eventBridgeDecoder.Decode(entry.Get("detail"), &detail); err != nil {
		return err
	}
	instances := []string{detail.Instance, detail.GroupInstance}
	for _, entity := range detail.Affected {
		instances = append(instances, entity.ID)
	}
	facts := disruptor.ReadEventBridge(entry.Text("detail-type"), cmp.Or(detail.State, detail.Category))
	return emitOfInstance(f.File, instances, facts, f.Instant(entry.Stamp().Within(from.Stamp)), from.Line)
}

var errNoInstance = skip.Lost("a CloudTrail record that names no instance: export the events as JSON")

func (f awsRecords) readCloudTrail(raw []byte, from frame.Origin) error {
	var r cloudTrailRecord
	if err := cloudTrailDecoder.Decode(raw, &r); err != nil {
		return err
	}
	instances := slices.Clone(r.Details.Instances)
	for _, item := range r.Request.Instances.Items {
		instances = append(instances, item.ID)
	}
	if r.Request.Instance != "" {
		instances = append(instances, r.Request.Instance)
	}
	var facts []lifecycle.Fact
	if r.Error == "" { // a dry run is an error too
		caller := cmp.Or(r.Identity.InvokedBy, r.Identity.ARN[strings.LastIndexByte(r.Identity.ARN, '/')+1:])
		facts = disruptor.ReadCloudTrail(r.Name, caller, r.UserAgent)
	}
	if len(facts) > 0 && len(instances) == 0 {
		return errNoInstance
	}
	at := stamp.Parse(loosejson.Text(loosejson.Member(raw, "eventTime"))).Within(from.Stamp)
	return emitOfInstance(f.File, instances, facts, f.Instant(at), from.Line)
}
