package doctor

import (
	"context"
	"fmt"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	// ownName is the chart's name for its container, and in ownLabel.
	ownName      = "nodeobit"
	ownLabel     = "app.kubernetes.io/name=" + ownName
	versionLabel = "app.kubernetes.io/version"
)

// Settings is what the installation's command line says, with the defaults of "run".
type Settings struct {
	Actions        []rules.ActionName
	ClusterName    string
	LeaderElection bool
	MetricsAddress string
	// Pushes is true if nodeobit sends its metrics, and so need not be scraped.
	Pushes          bool
	WebhookName     string
	AlertmanagerURL string
	// HasAlertmanagerConfig is true if nodeobit may have credentials for it, which doctor does not read.
	HasAlertmanagerConfig bool
	SilenceScope          map[string]string
}

type installation struct {
	deployment *appsv1.Deployment
	container  *corev1.Container
	settings   Settings
	// pods leaves out those that are being deleted.
	pods func() ([]corev1.Pod, error)
}

func (i *installation) namespace() string { return i.deployment.Namespace }

// logsCommand needs no quoting: the API server allows no special character in these names.
func (i *installation) logsCommand() string {
	return fmt.Sprintf("`kubectl -n %s logs -l %s --tail 50`", i.namespace(), ownLabel)
}

// findInstallation returns nil if there is none.
func (e *exam) findInstallation(ctx context.Context) (*installation, error) {
	deployments, err := e.listDeployments(ctx)
	if err != nil || len(deployments) == 0 {
		return nil, err
	}
	if len(deployments) > 1 {
		var names []string
		for _, d := range deployments {
			names = append(names, d.Namespace+"/"+d.Name)
		}
		return nil, fmt.Errorf("a cluster must have only one nodeobit, but this has %s: remove the others, or pick one with --namespace",
			phrase.SomeOf(names))
	}
	found := &installation{deployment: &deployments[0]}
	containers := found.deployment.Spec.Template.Spec.Containers
	found.container = &containers[max(0, slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == ownName }))]
	if found.settings, err = e.ReadArguments(slices.Concat(found.container.Command, found.container.Args)); err != nil {
		return nil, fmt.Errorf("the Deployment %s/%s: %w", found.namespace(), found.deployment.Name, err)
	}
	found.pods = sync.OnceValues(func() ([]corev1.Pod, error) {
		selector := metav1.FormatLabelSelector(found.deployment.Spec.Selector)
		list, err := e.client.CoreV1().Pods(found.namespace()).List(ctx, metav1.ListOptions{LabelSelector: selector})
		if err != nil {
			return nil, err
		}
		return slices.DeleteFunc(list.Items, func(p corev1.Pod) bool { return p.DeletionTimestamp != nil }), nil
	})
	return found, nil
}

func (e *exam) listDeployments(ctx context.Context) ([]appsv1.Deployment, error) {
	options := metav1.ListOptions{LabelSelector: ownLabel}
	list, err := e.client.AppsV1().Deployments(e.Namespace).List(ctx, options)
	if err == nil {
		return list.Items, nil
	}
	if !apierrors.IsForbidden(err) || e.Namespace != "" {
		return nil, fmt.Errorf("looking for nodeobit's Deployment: %w", err)
	}
	for _, namespace := range []string{e.ContextNamespace, ownName} {
		if list, err := e.client.AppsV1().Deployments(namespace).List(ctx, options); err == nil && len(list.Items) > 0 {
			return list.Items, nil
		}
	}
	return nil, fmt.Errorf("name nodeobit's namespace with --namespace: %w", err)
}

func notInstalled(namespace string) Result {
	where := "this cluster"
	if namespace != "" {
		where = "the namespace " + namespace
	}
	result := failed("No Deployment in %s has the label %s.", where, ownLabel).
		fix("Install the chart, or check that --context and --namespace are right.")
	result.Check = checks[0].name
	return result
}
