package webhook

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	admissionv1 "k8s.io/api/admission/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/internal/delay"
)

const (
	probeLabel = "nodeobit.dev/probe"
	probeEvery = time.Minute
	// A probe that failed is repeated soon, and only several in a row count: a new Service or
	// certificate takes the API server some seconds.
	probeAgain    = 3 * time.Second
	probeFailures = 4
)

var errUnreached = errors.New("the probe came back unmarked")

// Probe has the API server call the webhook, until the context ends. Since failures are ignored,
// nothing else would show them.
func (s *Server) Probe(ctx context.Context, reachable *prometheus.GaugeVec) {
	defer reachable.Reset()
	for failures, wait := 0, probeAgain; delay.For(ctx, wait); {
		err := s.probe(ctx)
		if err == nil {
			if failures >= probeFailures {
				s.Log.Info("the API server reaches the webhook again")
			}
			reachable.WithLabelValues().Set(1)
			failures, wait = 0, probeEvery
			continue
		}
		if failures, wait = failures+1, probeAgain; failures > probeFailures {
			wait = probeEvery
		} else if failures == probeFailures {
			reachable.WithLabelValues().Set(0)
			s.Log.Warn("the API server cannot reach the webhook, so it holds and changes no pod; check the firewall between the control plane and the pods",
				"configuration", s.Name, "error", err)
		}
	}
}

// probe uses a Lease because the permission to create one is harmless, unlike that for a pod.
func (s *Server) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: "nodeobit-probe", Labels: map[string]string{probeLabel: "true"}}}
	lease, err := s.Client.CoordinationV1().Leases(s.Namespace).Create(ctx, lease, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err == nil && lease.Annotations[probeLabel] == "" {
		return errUnreached
	}
	return err
}

// probeRoute marks the probe, to show that it came by.
var probeRoute = Route{
	Name: "probe", Group: coordinationv1.GroupName, Resource: "leases",
	ObjectSelector: &metav1.LabelSelector{MatchLabels: map[string]string{probeLabel: "true"}},
	Admit: func(request *admissionv1.AdmissionRequest) Answer {
		if request.DryRun == nil || !*request.DryRun {
			return Answer{}
		}
		return Add("/metadata/annotations", map[string]string{probeLabel: "reached"})
	},
}
