package cli

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

// The chart keeps its value config here.
const installedConfigMap, installedConfigKey = "nodeobit", "config.yaml"

// adoptInstalledConfig has the page judge an open disruption as the installation does, unless --config is given.
func (u *uiCommand) adoptInstalledConfig(ctx context.Context, flags *pflag.FlagSet) error {
	if flags.Changed("config") {
		return nil
	}
	text, err := u.cluster.installedConfig(ctx)
	if err != nil {
		return err
	}
	return u.configurable(flags).Apply([]byte(text))
}

// installedConfig is empty if there is no installation, or it has no configuration.
func (c *cluster) installedConfig(ctx context.Context) (string, error) {
	leases, _, err := c.leaderLeases(ctx)
	namespace := latestOf(leases).Namespace
	if err != nil || namespace == "" {
		return "", err
	}
	config, err := c.config()
	if err != nil {
		return "", err
	}
	config.Timeout = leaseTimeout
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return "", err
	}
	found, err := client.ConfigMaps(namespace).Get(ctx, installedConfigMap, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return "", nil
	case err != nil:
		return "", fmt.Errorf("reading its ConfigMap: %w", err)
	}
	return found.Data[installedConfigKey], nil
}
