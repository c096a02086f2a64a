package cluster_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

const recordReader = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: record-reader}
rules: [{apiGroups: [nodeobit.dev], resources: [nodedisruptions], verbs: [list]}]`

const recordReaderBinding = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: record-reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: record-reader}
subjects: [{kind: User, name: ` + rig.NobodyUser + `}]`

var waitForTheDrain = regexp.MustCompile(`(\S+) for the drain to begin`)

func inOneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func shownWait(t *testing.T, text string) time.Duration {
	t.Helper()
	found := waitForTheDrain.FindStringSubmatch(text)
	require.NotNil(t, found, text)
	waited, err := time.ParseDuration(found[1])
	require.NoError(t, err)
	return waited
}

func TestHistoryCountsAWaitOnlyWhileNodeobitLives(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, rig.Options{NodeMonitorGracePeriod: neverUnknown})
	c.InstallRecordCRD()
	c.Apply(recordReader, recordReaderBinding)
	nodeobit := c.StartNodeobit(rig.Run{Args: []string{"--leader-elect", "--namespace", rig.Namespace}})
	waitLeads(t, nodeobit)
	watching := process.Start(t, c.Command("list", "--watch"))
	node := c.BootNode("chosen")
	node.Update(func(n *corev1.Node) {
		n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: "karpenter.sh/disrupted", Effect: corev1.TaintEffectNoSchedule})
	})
	c.WaitRecord(node.Name, "taint")
	said := func(args ...string) string { return inOneLine(c.Exec(args...).Stdout) }
	stored := func() (asOf time.Time, waited time.Duration) {
		var all struct {
			Disruptions []struct{ Start, AsOf time.Time }
		}
		require.NoError(t, json.Unmarshal([]byte(c.Exec("list", "-o", "json").Stdout), &all))
		require.Len(t, all.Disruptions, 1)
		return all.Disruptions[0].AsOf, all.Disruptions[0].AsOf.Sub(all.Disruptions[0].Start)
	}

	wait.Until(t, "the wait to be counted past the record", func() bool {
		_, waited := stored()
		return shownWait(t, said("list")) > waited+3*time.Second
	})
	wait.Until(t, "the watch to show it", func() bool { return strings.Contains(watching.Stdout(), node.Name) })
	assert.NotContains(t, said("list")+said("why", node.Name)+inOneLine(watching.Stdout()), "last seen")

	withoutLeases := said("list", "--kubeconfig", c.Kubeconfig(rig.NobodyUser))
	assert.Contains(t, withoutLeases, "last seen at")
	assert.Contains(t, withoutLeases, "Whether anybody is keeping them is not known")

	nodeobit.Kill()
	asOf, waited := stored()
	lastSeen := "last seen at " + asOf.UTC().Format(time.DateTime) + " UTC"
	wait.Until(t, "the watch to tell of the death", func() bool {
		_, after, _ := strings.Cut(inOneLine(watching.Stdout()), "Nobody is keeping them")
		return strings.Contains(after, lastSeen)
	})
	for _, text := range []string{said("list"), said("why", node.Name)} {
		assert.Contains(t, text, "Nobody is keeping them")
		assert.Contains(t, text, lastSeen)
		assert.InDelta(t, waited.Seconds(), shownWait(t, text).Seconds(), 1)
	}
}
