package cli

import (
	"context"
	"net/http"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// leaseTimeout bounds a read that the answer can do without.
const leaseTimeout = 5 * time.Second

// leaderLeases also returns the API server's time, since a laptop's clock can be minutes off.
func (c *cluster) leaderLeases(ctx context.Context) ([]coordinationv1.Lease, time.Time, error) {
	config, err := c.config()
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
	named := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, kube.LeaderLease).String()}
	leases, err := client.Leases(metav1.NamespaceAll).List(ctx, named)
	if err != nil {
		return nil, time.Time{}, err
	}
	// A node can be named nodeobit too.
	isOfNode := func(lease coordinationv1.Lease) bool { return lease.Namespace == corev1.NamespaceNodeLease }
	return slices.DeleteFunc(leases.Items, isOfNode), clock.now, nil
}

// latestOf returns the Lease that was renewed last, or the zero one.
func latestOf(leases []coordinationv1.Lease) (latest coordinationv1.Lease) {
	for _, lease := range leases {
		if lease.Spec.RenewTime == nil {
			continue
		}
		if latest.Spec.RenewTime == nil || latest.Spec.RenewTime.Before(lease.Spec.RenewTime) {
			latest = lease
		}
	}
	return latest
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
