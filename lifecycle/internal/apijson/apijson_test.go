package apijson_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/lifecycle/internal/apijson"
	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

func TestANodePoolKeepsItsLimits(t *testing.T) {
	c := loosejson.At([]byte(`{"kind": "NodePool", "apiVersion": "karpenter.sh/v1", "metadata": {"name": "default"},
		"spec": {"limits": {"cpu": 8, "memory": "64Gi"}}, "status": {"resources": {"cpu": "7500m", "memory": "1e-999999999"}}}`))
	object, err := apijson.Read(&c, metav1.TypeMeta{})
	require.NoError(t, err)
	var read []string
	for _, l := range object.(*kube.NodePool).Model().Limits {
		read = append(read, l.Resource+": "+l.Used.Text+" of "+l.Limit.Text)
	}
	assert.Equal(t, []string{"cpu: 7500m of 8", "memory: 0 of 64Gi"}, read)
}
