package action

import (
	"context"
	"fmt"
	"math/bits"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/internal/write"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// firstRefresh is when a harm that lasts is written anew. Each later time is twice as far from its start.
const firstRefresh = 15 * time.Second

// Records is the part of [record.Client] that announce uses.
type Records interface {
	UIDOf(ctx context.Context, traceID string) (types.UID, error)
	HasWorkload(context.Context, *v1alpha1.WorkloadDisruption) bool
	ApplyWorkload(context.Context, *v1alpha1.WorkloadDisruption, types.UID) error
}

// tellTeam keeps the WorkloadDisruption of one harm. No pause stops it: when many nodes are lost, teams need it most.
func (c announce) tellTeam(o *rules.Obituary, harm rules.Harm) write.Write {
	gist := harm.Message + harm.Next
	if harm.Ongoing { // its length changes every second
		gist = fmt.Sprint(bits.Len64(uint64(max(o.AsOf.Sub(harm.At), 0) / firstRefresh)))
	}
	return write.Write{
		Action: rules.Announce, About: lifecycle.Subject{Node: o.Node, NodeUID: o.NodeUID}, Once: true, IsSeen: true, IsRecord: true,
		What: "give each workload that was hurt a WorkloadDisruption", Occasion: o.TraceID,
		Target: fmt.Sprint(harm.Workload, o.Cause, harm.Severity, gist),
		Confirm: func(ctx context.Context) (write.Request, error) {
			if o.Closed && c.Records.HasWorkload(ctx, record.OfWorkload(o, harm)) { // it lingers, and the last leader wrote it
				return nil, nil
			}
			owner, err := c.Records.UIDOf(ctx, o.TraceID)
			if apierrors.IsNotFound(err) {
				return nil, write.ErrTooSoon // its record waits its turn, or none is kept, which the archive tells
			} else if err != nil {
				return nil, err
			}
			return func(ctx context.Context) error {
				err := c.Records.ApplyWorkload(ctx, record.OfWorkload(o, harm), owner)
				if apierrors.IsNotFound(err) || isTerminating(err) {
					return write.Refusal("its namespace is going, or the WorkloadDisruption CRD is not installed")
				}
				return err
			}, nil
		},
	}
}
