package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/nodeobit/nodeobit/internal/version"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// The client's own limit is only a backstop: the API server's fairness rules do the real limiting.
const (
	clientQPS   = 100
	clientBurst = 300
)

// cluster finds the API server as kubectl does.
type cluster struct {
	clientcmd.ClientConfig
}

func newCluster(flags *pflag.FlagSet) cluster {
	loading, overrides := clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{}
	flags.StringVar(&loading.ExplicitPath, "kubeconfig", "",
		"the kubeconfig `file` (default $KUBECONFIG, ~/.kube/config, or the pod's service account)")
	flags.StringVar(&overrides.CurrentContext, "context", "", "the kubeconfig context to use")
	return cluster{clientcmd.NewNonInteractiveDeferredLoadingClientConfig(loading, overrides)}
}

func (c cluster) config() (*rest.Config, error) {
	config, err := c.ClientConfig.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster to talk to: set KUBECONFIG or pass --kubeconfig")
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.QPS, config.Burst = clientQPS, clientBurst
	config.UserAgent = kube.FieldManager + "/" + version.String() // the server takes the field manager from it
	return config, nil
}

// namespaceOr returns the given namespace or, if that is empty, the pod's or the context's.
func (c cluster) namespaceOr(given string) (string, error) {
	if given != "" {
		return given, nil
	}
	namespace, _, err := c.Namespace()
	if err != nil {
		return "", fmt.Errorf("reading the kubeconfig: %w", err)
	}
	return namespace, nil
}
