package evidence_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

func listOfNode(version string, heartbeat int, tainted bool) string {
	taints := map[bool]string{true: `{"key":"karpenter.sh/disrupted","effect":"NoSchedule"}`}[tainted]
	return fmt.Sprintf(`{"apiVersion":"v1","items":[{"apiVersion":"v1","kind":"Node",`+
		`"metadata":{"name":"n","uid":"u","resourceVersion":%q,`+
		`"creationTimestamp":%q},"spec":{"taints":[%s]},"status":{"conditions":[{"type":"Ready","status":"True","lastHeartbeatTime":%q,`+
		`"lastTransitionTime":%[2]q}]}}],"kind":"List"}`+"\n", version, stamp(-9000), taints, stamp(heartbeat))
}

func TestTheOrderOfDumpsSettlesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		a, b, outcome string
	}{
		"versions decide":        {listOfNode("9", 0, true), listOfNode("10", 0, false), "cancelled"},
		"and the other way":      {listOfNode("10", 0, true), listOfNode("9", 0, false), "in-progress"},
		"also against the times": {listOfNode("10", 0, true), listOfNode("9", 60, false), "in-progress"},
		"times decide":           {listOfNode("", 0, true), listOfNode("", 60, false), "cancelled"},
		"they agree":             {listOfNode("", 0, true), listOfNode("9", 0, true), "in-progress"},
	} {
		for _, files := range [][]string{{c.a, c.b}, {c.b, c.a}, {c.a + c.b}, {c.b + c.a}} {
			a := newAudit().of(t, files...)
			require.Len(t, a.obituaries, 1, name)
			assert.EqualValues(t, c.outcome, a.obituaries[0].Outcome, name)
			assert.Empty(t, a.skipped, name)
		}
	}
}

func TestDumpsThatNothingSettlesAreSaidToDiffer(t *testing.T) {
	for _, version := range []string{"", "9"} {
		one, other := listOfNode(version, 0, true), listOfNode(version, 0, false)
		want := newAudit().of(t, one, other).stories()
		for _, files := range [][]string{{one, other}, {other, one}, {other + one}, {one, other, one, other}} {
			a := newAudit().of(t, files...)
			assert.Equal(t, want, a.stories())
			require.Len(t, a.skipped, 1)
			assert.Contains(t, a.skipped[0].Reason, "a Node that differs from the one in file")
			assert.True(t, a.skipped[0].Lost)
		}
		assert.Empty(t, newAudit().of(t, one, other, listOfNode("10", 60, false)).skipped, "a later dump settles it")
	}
	asYAML, err := yaml.JSONToYAML([]byte(listOfNode("9", 0, true)))
	require.NoError(t, err)
	assert.Empty(t, newAudit().of(t, listOfNode("9", 0, true), string(asYAML)).skipped)
}

func TestTheNewerOfTwoPodsIsSeenLater(t *testing.T) {
	pod := func(version string) string {
		return fmt.Sprintf(`{"kind":"Pod","metadata":{"name":"p","resourceVersion":%q,"labels":{"v":%[1]q},"creationTimestamp":%q}}`,
			version, stamp(0))
	}
	for _, files := range [][]string{{pod("9"), pod("10")}, {pod("10"), pod("9")}} {
		a, seen := newAudit(), map[string]int64{}
		a.Translator.Inspect = func(c kube.Change) { seen[c.Object.GetResourceVersion()] = c.Seen.UnixMilli() }
		a.of(t, files...)
		assert.Equal(t, seen["9"]+1, seen["10"])
	}
}

func TestAnotherGroupsKindIsNotOurs(t *testing.T) {
	ours := chosen(0, "empty")
	for _, kind := range []string{"Node", "NodeClaim", "Pod", "Lease", "Event", "PodDisruptionBudget", "VolumeAttachment"} {
		body := fmt.Sprintf(`"metadata":{"name":"x","creationTimestamp":%q,"deletionTimestamp":%[1]q}`, stamp(0))
		object := `{"kind":"` + kind + `",` + body + `,"apiVersion":"example.com/v1"}`
		for _, text := range []string{
			object,
			`{"apiVersion":"example.com/v1","kind":"` + kind + `List","items":[{` + body + `}]}`,
			"apiVersion: example.com/v1\nkind: " + kind + "List\nitems:\n- {" + body + "}\n",
			`{"observedAt":"` + stamp(0) + `","type":"ADDED","object":` + object + "}\n",
		} {
			a := newAudit().of(t, ours+text)
			assert.Len(t, a.obituaries, 1, text)
			require.Len(t, a.skipped, 1, text)
			assert.Contains(t, a.skipped[0].Reason, kind+".example.com")
		}
	}
	deletion := `{"verb":"delete","requestReceivedTimestamp":"` + stamp(0) + `","user":{"username":"sam"},`
	lost := onNode(0, "karpenter", "TerminatingOnInterruption", "Interruption triggered termination")
	for _, pair := range [][2]string{
		{deletion + `"objectRef":{"resource":"nodes","name":"n","apiGroup":"longhorn.io"}}`,
			deletion + `"objectRef":{"resource":"nodes","name":"n"}}`},
		{deletion + `"requestURI":"/apis/longhorn.io/v1beta1/namespaces/storage/nodes/n"}`, deletion + `"requestURI":"/api/v1/nodes/n"}`},
		{strings.Replace(lost, `"kind":"Node"`, `"kind":"Node","apiVersion":"longhorn.io/v1"`, 1), lost},
	} {
		foreign, own := pair[0], pair[1]
		assert.Empty(t, newAudit().of(t, foreign).obituaries, foreign)
		assert.Len(t, newAudit().of(t, own).obituaries, 1, own)
	}
}

func TestADumpedPodIsDatedByItsSidecarsToo(t *testing.T) {
	for _, state := range []string{`{"running":{"startedAt":%q}}`, `{"terminated":{"finishedAt":%q}}`} {
		a := newAudit()
		var seen time.Time
		a.Translator.Inspect = func(c kube.Change) { seen = c.Seen }
		a.of(t, fmt.Sprintf(`{"kind":"Pod","metadata":{"name":"p","namespace":"shop","creationTimestamp":%q},"spec":{"nodeName":"n"},`+
			`"status":{"containerStatuses":[{"state":{"terminated":{"finishedAt":%q}}}],"initContainerStatuses":[{"state":`+state+`}]}}`,
			stamp(-9000), stamp(0), stamp(40)))
		assert.Equal(t, at(40), seen, state)
	}
}
