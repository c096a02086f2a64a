package cli

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodeobit/nodeobit/rules"
)

const (
	// catchUp is how long a new leader may take to correct the open records that it found.
	catchUp = time.Minute

	asStored = "Open records are shown as of when they were last written. "
	nobody   = asStored + "Nobody is keeping them"
)

// upkeep is what the leader's Lease proves about the open records. A record is not written for the passing
// of time, so its age alone tells nothing.
type upkeep struct {
	// since and until are when a living leader took the Lease and last renewed it, by the clock that dates the records.
	since, until time.Time
	// doubt says why a record that it does not cover may be out of date.
	doubt string
	// downSince is the last renewal of an installation that has stopped.
	downSince time.Time
}

// covers reports whether an open record is proven to be current.
func (u upkeep) covers(o *rules.Obituary) bool {
	return !u.until.IsZero() && (!o.AsOf.Before(u.since) || u.until.Sub(u.since) > catchUp)
}

// extend counts a covered record's waits up to the last renewal.
func (u upkeep) extend(o *rules.Obituary) {
	if !u.until.After(o.AsOf) {
		return
	}
	o.AsOf = u.until
	for i := range o.Steps {
		if o.Steps[i].Open {
			o.Steps[i].End = u.until
		}
	}
}

func (h *history) upkeep(ctx context.Context) upkeep {
	leases, now, err := h.cluster.leaderLeases(ctx)
	switch {
	case apierrors.IsForbidden(err):
		return upkeep{doubt: asStored + "Whether anybody is keeping them is not known: you may not list Leases in all namespaces."}
	case err != nil:
		return upkeep{doubt: asStored + "Whether anybody is keeping them is not known: nodeobit's Lease could not be read."}
	}
	return upkeepOf(latestOf(leases).Spec, now)
}

func upkeepOf(lease coordinationv1.LeaseSpec, now time.Time) upkeep {
	if lease.RenewTime == nil {
		return upkeep{doubt: nobody + ": no installation has a Lease. A `nodeobit run` without --leader-elect may still write them."}
	}
	renewed := lease.RenewTime.UTC()
	taken := lease.HolderIdentity != nil && *lease.HolderIdentity != "" && lease.AcquireTime != nil
	if !taken || lease.LeaseDurationSeconds == nil || now.Sub(renewed) > time.Duration(*lease.LeaseDurationSeconds)*time.Second {
		return upkeep{downSince: renewed, doubt: nobody + ": nodeobit last renewed its Lease at " + renewed.Format(time.DateTime) + " UTC."}
	}
	u := upkeep{since: lease.AcquireTime.UTC(), until: renewed}
	if u.until.Sub(u.since) <= catchUp {
		u.doubt = asStored + "nodeobit's leader changed less than a minute ago, and may not have caught up with them."
	}
	return u
}
