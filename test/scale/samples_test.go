package scale_test

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

const recording = "watch-consolidation/watch.jsonl.gz"

// samples are recorded objects, with their managed fields, that the cluster's are copied from.
type samples struct {
	node     corev1.Node
	claim    karpv1.NodeClaim
	lease    coordinationv1.Lease
	workload corev1.Pod
	daemons  [3]corev1.Pod
	evicted  corev1.Event
}

func readSamples(b *testing.B) *samples {
	yesterday := time.Now().Add(-24 * time.Hour).UTC().Format("2006-01-02T15:04:05")
	lines := regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d`).ReplaceAllString(readCase(b, recording), yesterday)
	var s samples
	const survivor = "ip-10-0-178-214.lab.internal"
	lastState(b, lines, &s.node, `"kind":"Node","apiVersion":"v1","metadata":{"name":"`+survivor)
	lastState(b, lines, &s.claim, `"kind":"NodeClaim","metadata"`, survivor)
	lastState(b, lines, &s.lease, `"kind":"Lease"`, survivor)
	lastState(b, lines, &s.workload, `"generateName":"checkout-`)
	for i, name := range []string{"aws-node", "kube-proxy", "fluent-bit"} {
		lastState(b, lines, &s.daemons[i], `"generateName":"`+name, survivor)
	}
	lastState(b, lines, &s.evicted, `"reason":"Evicted"`)
	return &s
}

// lastState reads the last object whose line has all the texts.
func lastState(b *testing.B, lines string, into client.Object, texts ...string) {
	var last string
	for line := range strings.Lines(lines) {
		matches := true
		for _, text := range texts {
			matches = matches && strings.Contains(line, text)
		}
		if matches {
			last = line
		}
	}
	require.NoError(b, json.Unmarshal([]byte(last), &struct{ Object client.Object }{into}), "the sample with %q", texts)
	into.SetResourceVersion("")
}

func readCase(b *testing.B, name string) string {
	file, err := os.Open(filepath.Join("..", "testdata", "cases", name))
	require.NoError(b, err)
	defer file.Close()
	var reader io.Reader = file
	if strings.HasSuffix(name, ".gz") {
		reader, err = gzip.NewReader(file)
		require.NoError(b, err)
	}
	content, err := io.ReadAll(reader)
	require.NoError(b, err)
	return string(content)
}
