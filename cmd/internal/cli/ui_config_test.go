package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// adoptFrom serves that configuration, and a leader's Lease in each of the namespaces.
func adoptFrom(t *testing.T, config string, namespaces ...string) (*uiCommand, string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if strings.HasSuffix(r.URL.Path, "/configmaps/nodeobit") {
			own := metav1.ObjectMeta{Namespace: "tools", Name: "nodeobit"}
			assert.NoError(t, json.NewEncoder(w).Encode(corev1.ConfigMap{ObjectMeta: own, Data: map[string]string{"config.yaml": config}}))
			return
		}
		var leases coordinationv1.LeaseList
		for _, namespace := range namespaces {
			leases.Items = append(leases.Items, coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}})
		}
		assert.NoError(t, json.NewEncoder(w).Encode(leases))
	}))
	defer server.Close()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(kubeconfig, fmt.Appendf(nil,
		"{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}", server.URL), 0o600))
	flags := pflag.NewFlagSet("ui", pflag.ContinueOnError)
	u := &uiCommand{history: &history{cluster: newCluster(flags)}, policy: newPolicy(flags)}
	require.NoError(t, flags.Set("kubeconfig", kubeconfig))
	return u, u.adoptInstalledConfig(t.Context(), flags)
}

func TestThePageAdoptsAnInstalledConfigurationWholeOrNotAtAll(t *testing.T) {
	const config = "pools: {gpu: {thresholds: {drain-stall: 1h}}}\n"
	u, said := adoptFrom(t, config, "tools", corev1.NamespaceNodeLease)
	assert.Equal(t, time.Hour, u.settings.ForPool("gpu").DrainStall)
	assert.Contains(t, said, "from the ConfigMap tools/nodeobit")

	u, said = adoptFrom(t, config+"severities: {of-a-later-release: info}", "tools")
	assert.Empty(t, u.settings.Pools)
	assert.Contains(t, said, "of-a-later-release")

	u, said = adoptFrom(t, config, "shop", "tools")
	assert.Empty(t, u.settings.Pools)
	assert.Contains(t, said, "both shop and tools have a Lease")

	u, said = adoptFrom(t, config)
	assert.Empty(t, u.settings.Pools)
	assert.Empty(t, said)
}
