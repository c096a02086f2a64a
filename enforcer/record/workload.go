package record

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/gentype"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/internal/paged"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	// WorkloadResource is the name in the API of what teams read.
	WorkloadResource = "workloaddisruptions"
	mostPods         = 100
	longestPrefix    = 200
)

// OfWorkload returns what the harmed workload's team may know. Its name follows from the trace and the workload.
func OfWorkload(o *rules.Obituary, harm rules.Harm) *v1alpha1.WorkloadDisruption {
	sum := sha256.Sum256([]byte(o.TraceID + "/" + harm.Kind + "/" + harm.Name))
	prefix := strings.TrimRight(harm.Name[:min(len(harm.Name), longestPrefix)], ".-")
	d := &v1alpha1.WorkloadDisruption{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "WorkloadDisruption"},
		ObjectMeta: metav1.ObjectMeta{Namespace: harm.Namespace, Name: fmt.Sprintf("%s-%x", prefix, sum[:5])},
		Workload:   v1alpha1.Workload{Kind: harm.Kind, Name: harm.Name},
		Node:       o.Node, Cause: string(o.Cause), Planned: o.Planned, Rule: string(harm.Rule), Severity: string(harm.Severity),
		Harm: harm.Message, Fix: harm.Next, Ongoing: harm.Ongoing, Start: metav1.NewTime(harm.At), AsOf: metav1.NewTime(o.AsOf),
		TraceID: o.TraceID,
	}
	d.Outage.Duration = lifecycle.FromSeconds(o.Costs()[harm.Workload].OutageSeconds)
	for i := range o.Pods {
		if p := &o.Pods[i]; rules.WorkloadOf(p) == harm.Workload && len(d.Pods) < mostPods {
			d.Pods = append(d.Pods, p.Name)
		}
	}
	return d
}

type workloadClient = gentype.ClientWithList[*v1alpha1.WorkloadDisruption, *v1alpha1.WorkloadDisruptionList]

func (c *Client) workloads(namespace string) *workloadClient {
	return gentype.NewClientWithList(WorkloadResource, c.GetClient(), c.parameters, namespace,
		func() *v1alpha1.WorkloadDisruption { return &v1alpha1.WorkloadDisruption{} },
		func() *v1alpha1.WorkloadDisruptionList { return &v1alpha1.WorkloadDisruptionList{} })
}

// UIDOf is the UID of the record of that trace.
func (c *Client) UIDOf(ctx context.Context, traceID string) (types.UID, error) {
	found, err := c.metadata.Get(ctx, traceID, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	return found.UID, nil
}

// HasWorkload reports whether the cluster has it already, with the same verdict.
func (c *Client) HasWorkload(ctx context.Context, d *v1alpha1.WorkloadDisruption) bool {
	stored, err := c.workloads(d.Namespace).Get(ctx, d.Name, metav1.GetOptions{})
	return err == nil && stored.Ongoing == d.Ongoing && stored.Cause == d.Cause && stored.Severity == d.Severity &&
		stored.Harm == d.Harm && stored.Fix == d.Fix
}

// ApplyWorkload creates or replaces it. The record of that UID owns it, so that retention removes both.
func (c *Client) ApplyWorkload(ctx context.Context, d *v1alpha1.WorkloadDisruption, record types.UID) error {
	d.OwnerReferences = []metav1.OwnerReference{{APIVersion: d.APIVersion, Kind: "NodeDisruption", Name: d.TraceID, UID: record}}
	body, err := json.Marshal(d)
	if err == nil {
		options := metav1.PatchOptions{FieldManager: kube.FieldManager, Force: new(true)}
		_, err = c.workloads(d.Namespace).Patch(ctx, d.Name, types.ApplyPatchType, body, options)
	}
	return err
}

// EachWorkload visits those of a namespace, a page at a time.
func (c *Client) EachWorkload(ctx context.Context, namespace string, visit func(*v1alpha1.WorkloadDisruption)) error {
	_, err := paged.Each(ctx, c.workloads(namespace).List, metav1.ListOptions{}, visit)
	return err
}
