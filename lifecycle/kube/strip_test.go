package kube_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/story"
)

func TestStripLeavesNoSecret(t *testing.T) {
	const meta = `"metadata": {"name": "x", "annotations": {"kubectl.kubernetes.io/last-applied-configuration": "SECRET"}}`
	const container = `[{"name": "c", "image": "SECRET", "command": ["SECRET"], "args": ["SECRET"],
		"env": [{"name": "A", "value": "SECRET"}],
		"lifecycle": {"preStop": {"exec": {"command": ["SECRET"]}}},
		"livenessProbe": {"httpGet": {"port": 1, "httpHeaders": [{"name": "a", "value": "SECRET"}]}}}]`
	for kind, fields := range map[string]string{
		"Pod": `"spec": {"containers": ` + container + `, "initContainers": ` + container + `, "ephemeralContainers": ` + container + `},
			"status": {"message": "SECRET", "conditions": [{"type": "Ready", "message": "SECRET"}],
			"containerStatuses": [{"state": {"terminated": {"message": "SECRET"}}, "lastState": {"terminated": {"message": "SECRET"}}}]}`,
		"Event": `"involvedObject": {"kind": "Pod", "name": "x"}, "reason": "Unhealthy", "message": "SECRET",
			"firstTimestamp": "2026-01-01T00:00:00Z"`,
		"VolumeAttachment": `"spec": {"source": {"inlineVolumeSpec": {"csi": {"volumeAttributes": {"a": "SECRET"}}}}},
			"status": {"attachmentMetadata": {"a": "SECRET"}}`,
		"NodeClaim":           `"spec": {"userData": "SECRET"}`,
		"Node":                `"status": {"images": [{"names": ["SECRET"]}]}`,
		"Lease":               `"spec": {}`,
		"PodDisruptionBudget": `"spec": {}`,
	} {
		object := kube.New(kind)
		require.NoError(t, json.Unmarshal([]byte("{"+meta+","+fields+"}"), object), kind)
		stripped, err := json.Marshal(story.Translator.Strip(kube.Change{Seen: story.Start, Type: watch.Added, Object: object}))
		require.NoError(t, err)
		assert.NotContains(t, string(stripped), "SECRET", kind)
	}
}
