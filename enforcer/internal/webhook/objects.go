package webhook

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	registrationclient "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

const (
	managedBy = "app.kubernetes.io/managed-by"
	// callTimeout, in seconds, is the most that a request waits for a nodeobit that hangs.
	callTimeout = 2
)

func (s *Server) configurations() registrationclient.MutatingWebhookConfigurationInterface {
	return s.Client.AdmissionregistrationV1().MutatingWebhookConfigurations()
}

func (s *Server) ownMeta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: s.Name, Labels: map[string]string{managedBy: kube.FieldManager}}
}

func isOwn(object metav1.Object) bool { return object.GetLabels()[managedBy] == kube.FieldManager }

func (s *Server) secret(ctx context.Context) (*corev1.Secret, error) {
	secrets := s.Client.CoreV1().Secrets(s.Namespace)
	secret, err := secrets.Get(ctx, s.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) && s.URL != "" {
		return secrets.Create(ctx, &corev1.Secret{ObjectMeta: s.ownMeta()}, metav1.CreateOptions{})
	}
	return secret, err
}

func (s *Server) configuration(ctx context.Context) (*registrationv1.MutatingWebhookConfiguration, error) {
	found, err := s.configurations().Get(ctx, s.Name, metav1.GetOptions{})
	if s.URL == "" {
		return found, err
	}
	hooks, namespace := s.hooks(), ""
	if s.HasLeader {
		namespace = s.Namespace
	}
	switch {
	case apierrors.IsNotFound(err):
		wanted := &registrationv1.MutatingWebhookConfiguration{ObjectMeta: s.ownMeta(), Webhooks: hooks}
		metav1.SetMetaDataAnnotation(&wanted.ObjectMeta, kube.NamespaceAnnotation, namespace)
		return s.configurations().Create(ctx, wanted, metav1.CreateOptions{})
	case err != nil:
		return nil, err
	case !isOwn(found):
		return nil, errors.New("it is another installation's: give this one a --webhook-name of its own")
	case slices.EqualFunc(found.Webhooks, hooks, sameURL) && found.Annotations[kube.NamespaceAnnotation] == namespace:
		return found, nil
	}
	found.Webhooks = hooks
	metav1.SetMetaDataAnnotation(&found.ObjectMeta, kube.NamespaceAnnotation, namespace)
	return s.configurations().Update(ctx, found, metav1.UpdateOptions{})
}

func sameURL(found, wanted registrationv1.MutatingWebhook) bool {
	return found.ClientConfig.URL != nil && *found.ClientConfig.URL == *wanted.ClientConfig.URL
}

func (s *Server) hooks() (hooks []registrationv1.MutatingWebhook) {
	byPath := Hooks(s.Routes)
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		hook := byPath[path]
		hook.ClientConfig.URL = new(strings.TrimSuffix(s.URL, "/") + path)
		hooks = append(hooks, hook)
	}
	return hooks
}

// Hooks returns the configuration of the routes and of the probe, by their paths, with no clientConfig.
func Hooks(routes []Route) map[string]registrationv1.MutatingWebhook {
	hooks := map[string]registrationv1.MutatingWebhook{}
	for _, route := range withProbe(routes) {
		hook := registrationv1.MutatingWebhook{
			Name: route.Name + ".nodeobit.dev",
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create},
				Rule: registrationv1.Rule{
					APIGroups: []string{route.Group}, APIVersions: []string{"v1"}, Resources: []string{route.Resource},
					Scope: new(registrationv1.NamespacedScope),
				},
			}},
			MatchConditions: route.MatchConditions, ObjectSelector: route.ObjectSelector,
			FailurePolicy: new(registrationv1.Ignore), TimeoutSeconds: new(int32(callTimeout)),
			SideEffects: new(registrationv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
		}
		if route.IsForProtected {
			hook.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{kube.ProtectLabel: "true"}}
		}
		if route.HasSideEffects {
			hook.SideEffects = new(registrationv1.SideEffectClassNoneOnDryRun)
		}
		hooks["/"+route.Name] = hook
	}
	return hooks
}

// Remove deletes the objects that [Server.URL] had created, and names their kinds. A chart's are left to the chart.
func (s *Server) Remove(ctx context.Context, dryRun bool) (removed []string, err error) {
	remove := func(kind string, object metav1.Object, err error, del func(context.Context, string, metav1.DeleteOptions) error) error {
		if err != nil || !isOwn(object) {
			return client.IgnoreNotFound(err)
		}
		if !dryRun {
			err = del(ctx, s.Name, *metav1.NewPreconditionDeleteOptions(string(object.GetUID())))
		}
		if err == nil {
			removed = append(removed, kind)
		}
		return client.IgnoreNotFound(err)
	}
	secrets := s.Client.CoreV1().Secrets(s.Namespace)
	configuration, configurationErr := s.configurations().Get(ctx, s.Name, metav1.GetOptions{})
	secret, secretErr := secrets.Get(ctx, s.Name, metav1.GetOptions{})
	err = errors.Join(
		remove("MutatingWebhookConfiguration", configuration, configurationErr, s.configurations().Delete),
		remove("Secret", secret, secretErr, secrets.Delete))
	return removed, err
}
