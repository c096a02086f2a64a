package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/enforcer"
)

const (
	probePath = "/probe"
	// The API server gives a webhook 2 seconds, which a busy one can miss once.
	probeAttempts = 3
)

// webhooks has those of the actions that are on, by their paths.
func (e *exam) webhooks() map[string]registrationv1.MutatingWebhook {
	all := map[string]registrationv1.MutatingWebhook{}
	for _, action := range e.settings.Actions {
		maps.Copy(all, enforcer.NeedsOf(action).Webhooks)
	}
	return all
}

func (e *exam) checkWebhook(ctx context.Context) Result {
	wanted, name := e.webhooks(), e.settings.WebhookName
	if len(wanted) == 0 {
		return skipped("No action that needs the webhook is on.")
	}
	if *e.deployment.Spec.Replicas == 0 {
		return skipped("No pod runs that could answer the webhook.")
	}
	const restore = "Upgrade the chart with your actions in enforcement.actions, which restores it."
	found, err := e.client.AdmissionregistrationV1().MutatingWebhookConfigurations().Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return failed("The MutatingWebhookConfiguration %s does not exist, so no pod is held or changed.", name).fix(restore)
	}
	if err != nil {
		return cannot("read the MutatingWebhookConfiguration "+name, err)
	}
	for _, path := range slices.Sorted(maps.Keys(wanted)) {
		i := slices.IndexFunc(found.Webhooks, func(w registrationv1.MutatingWebhook) bool { return w.Name == wanted[path].Name })
		if i < 0 {
			return failed("The MutatingWebhookConfiguration %s lacks the webhook %s.", name, wanted[path].Name).fix(restore)
		}
		if len(found.Webhooks[i].ClientConfig.CABundle) == 0 {
			return failed("The webhook has no caBundle, so the API server does not trust it.").
				fix("nodeobit writes it within 10 seconds. If it stays empty, check that no tool removes it, and read %s.", e.logsCommand())
		}
	}
	isReached, err := e.probeWebhook(ctx, wanted[probePath])
	for attempt := 1; attempt < probeAttempts && !isReached && err == nil; attempt++ {
		isReached, err = e.probeWebhook(ctx, wanted[probePath])
	}
	if err != nil {
		return cannot("create a Lease in nodeobit's namespace as a dry run, which tests the webhook", err)
	}
	if !isReached {
		port := "the webhook's port"
		if service := found.Webhooks[0].ClientConfig.Service; service != nil && service.Port != nil {
			port = fmt.Sprint("port ", *service.Port)
		}
		return failed("The API server cannot reach the webhook, so no pod is held or changed.").
			fix("Let the control plane reach nodeobit's pods on %s, in your firewall and in any NetworkPolicy.", port)
	}
	return passed("The API server reaches the webhook.")
}

// probeWebhook makes the leader's own probe: a dry run that the webhook answers with an annotation of its label's name.
func (e *exam) probeWebhook(ctx context.Context, probe registrationv1.MutatingWebhook) (isReached bool, err error) {
	labels := probe.ObjectSelector.MatchLabels
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: "nodeobit-doctor", Labels: labels}}
	lease, err = e.client.CoordinationV1().Leases(e.namespace()).
		Create(ctx, lease, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err == nil {
		return slices.ContainsFunc(slices.Collect(maps.Keys(labels)), func(key string) bool { return lease.Annotations[key] != "" }), nil
	}
	if leader := e.leader(); leader[metric.WebhookReachable.Name] != nil { // up to a minute old
		return leader.sum(metric.WebhookReachable) == 1, nil
	}
	return false, err
}
