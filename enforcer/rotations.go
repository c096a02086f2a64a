package enforcer

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
	"github.com/nodeobit/nodeobit/enforcer/record"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

const recallRetry = 2 * time.Second

// Rotations returns those that are under way or have lately finished. There are none while that cannot be told.
func (e *Enforcer) Rotations() []rules.Rotation {
	if e.ledger.Current() != nil || !e.recalled.Load() {
		return nil
	}
	return e.ledger.Rotations()
}

// recallRotations reads, once, how far the rotations had come before this process began: one often replaces nodeobit's own node.
// The archive does not unpack closed records, and nothing urgent should wait for that.
func (e *Enforcer) recallRotations(ctx context.Context) {
	recall := func(ctx context.Context) (bool, error) {
		if isCurrent := e.ledger.Current() == nil; !isCurrent {
			return false, nil
		}
		pools := e.ledger.DriftingPools()
		if len(pools) == 0 {
			return true, nil
		}
		_, err := e.records.Each(ctx, func(r *v1alpha1.NodeDisruption) {
			e.ledger.RecordedSince(r.Summary.Start.UTC())
			isDrifting := slices.ContainsFunc(pools, func(p lifecycle.PoolState) bool { return p.Name == r.Summary.Pool })
			if !isDrifting || record.StateOf(r) == v1alpha1.Open {
				return
			}
			if o, err := record.Read(r); err == nil { // the archive warns of one that cannot be read
				e.ledger.Remember(o)
			}
		})
		return err == nil || apierrors.IsNotFound(err) || apierrors.IsForbidden(err), nil
	}
	e.recalled.Store(wait.PollUntilContextCancel(ctx, recallRetry, true, recall) == nil)
}
