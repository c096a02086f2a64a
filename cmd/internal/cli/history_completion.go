package cli

import (
	"context"
	"time"

	"github.com/nodeobit/nodeobit/enforcer/api/v1alpha1"
)

// completionTimeout keeps a shell from hanging on a cluster that does not answer.
const completionTimeout = 3 * time.Second

// completeFrom offers what the records' summaries have, and nothing if they cannot be read.
func (h *history) completeFrom(values func(v1alpha1.Summary) []string) func() []string {
	return func() (all []string) {
		ctx, cancel := context.WithTimeout(context.Background(), completionTimeout)
		defer cancel()
		if client, err := h.client(); err == nil {
			_, _ = client.Each(ctx, func(r *v1alpha1.NodeDisruption) { all = append(all, values(r.Summary)...) })
		}
		return all
	}
}

func machineNames(s v1alpha1.Summary) []string { return []string{s.Node, s.NodeClaim} }

func (h *history) contexts() (names []string) {
	config, _ := h.cluster.RawConfig() // a broken kubeconfig has none
	for name := range config.Contexts {
		names = append(names, name)
	}
	return names
}
