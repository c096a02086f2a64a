package cli

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

// The chart keeps its value config here.
const installedConfigMap, installedConfigKey = "nodeobit", "config.yaml"

// adoptInstalledConfig has the page judge an open disruption as the installation does, unless --config is given.
// It returns what to tell the user; empty if there is nothing to adopt.
func (u *uiCommand) adoptInstalledConfig(ctx context.Context, flags *pflag.FlagSet) string {
	if flags.Changed("config") {
		return ""
	}
	found, err := u.cluster.installedConfig(ctx)
	if found != nil {
		text := []byte(found.Data[installedConfigKey])
		// On a scratch copy first, since a file is applied up to its first error.
		if err = defaultPolicy().configurable(flags).Apply(text); err == nil {
			err = u.configurable(flags).Apply(text)
		}
	}
	switch {
	case err != nil:
		return fmt.Sprintf("cannot use the installed configuration: %v. The page may judge open disruptions differently; "+
			"pass the same file with --config", err)
	case found != nil:
		return fmt.Sprintf("the page uses the installed configuration, from the ConfigMap %s/%s", found.Namespace, found.Name)
	}
	return ""
}

// installedConfig is nil if there is no installation, or it has no configuration.
func (c *cluster) installedConfig(ctx context.Context) (*corev1.ConfigMap, error) {
	leases, _, err := c.leaderLeases(ctx)
	if err != nil || len(leases) == 0 {
		return nil, err
	}
	if len(leases) > 1 { // any team can make one in its own namespace
		return nil, fmt.Errorf("both %s and %s have a Lease of nodeobit", leases[0].Namespace, leases[1].Namespace)
	}
	config, err := c.config()
	if err != nil {
		return nil, err
	}
	config.Timeout = leaseTimeout
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	found, err := client.ConfigMaps(leases[0].Namespace).Get(ctx, installedConfigMap, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading its ConfigMap: %w", err)
	}
	return found, nil
}
