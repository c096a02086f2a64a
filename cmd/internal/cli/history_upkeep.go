package cli

import (
	"context"
	"net/http"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"github.com/nodeobit/nodeobit/rules"
)

const (
	leaderLease = "nodeobit"
	// leaseTimeout bounds a read that the answer can do without.
	leaseTimeout = 5 * time.Second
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
	leases, now, err := h.leaderLeases(ctx)
	switch {
	case apierrors.IsForbidden(err):
		return upkeep{doubt: asStored + "Whether anybody is keeping them is not known: you may not list Leases in all namespaces."}
	case err != nil:
		return upkeep{doubt: asStored + "Whether anybody is keeping them is not known: nodeobit's Lease could not be read."}
	}
	var latest coordinationv1.LeaseSpec
	for _, lease := range leases {
		// A node can be named nodeobit too.
		if lease.Namespace == corev1.NamespaceNodeLease || lease.Spec.RenewTime == nil {
			continue
		}
		if latest.RenewTime == nil || latest.RenewTime.Before(lease.Spec.RenewTime) {
			latest = lease.Spec
		}
	}
	return upkeepOf(latest, now)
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
		u.doubt = asStored + "nodeobit has only just started, and may not have caught up with them."
	}
	return u
}

// leaderLeases also returns the API server's time, since a laptop's clock can be minutes off.
func (h *history) leaderLeases(ctx context.Context) ([]coordinationv1.Lease, time.Time, error) {
	config, err := h.cluster.config()
	if err != nil {
		return nil, time.Time{}, err
	}
	clock := &serverClock{now: time.Now()}
	config.Timeout = leaseTimeout
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		clock.next = next
		return clock
	})
	client, err := coordinationclient.NewForConfig(config)
	if err != nil {
		return nil, time.Time{}, err
	}
	named := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, leaderLease).String()}
	leases, err := client.Leases(metav1.NamespaceAll).List(ctx, named)
	if err != nil {
		return nil, time.Time{}, err
	}
	return leases.Items, clock.now, nil
}

// serverClock notes the Date of each response.
type serverClock struct {
	next http.RoundTripper
	now  time.Time
}

func (c *serverClock) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		c.now = date
	}
	return response, nil
}
