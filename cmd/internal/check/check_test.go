package check_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/cmd/internal/check"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

// forecast is a cluster and what one check must say of it: nothing, if says is empty.
type forecast struct {
	story    *story.Story
	severity rules.Severity
	says     string
	predicts []rules.Name
}

func clusterOf(s *story.Story) *check.Cluster {
	c := check.NewCluster()
	for _, change := range s.Changes {
		c.Add(change)
	}
	c.Add(kube.Change{Seen: s.Now(), Type: watch.Bookmark, Object: &corev1.Event{}})
	return c
}

func runForecasts(t *testing.T, name rules.Name, cases map[string]forecast) {
	t.Helper()
	for title, c := range cases {
		t.Run(title, func(t *testing.T) {
			result, err := check.Run(clusterOf(c.story), check.Scope{}, rules.DefaultSettings())
			require.NoError(t, err)
			var found []check.Finding
			for _, f := range result.Findings {
				if f.Check == name {
					found = append(found, f)
				}
			}
			if c.says == "" {
				require.Empty(t, found)
				return
			}
			require.Len(t, found, 1)
			assert.Contains(t, found[0].Message, c.says)
			assert.Equal(t, c.severity, found[0].Severity)
			assert.Equal(t, c.predicts, found[0].Predicts)
			assert.Equal(t, []string{story.Node}, found[0].Nodes)
			assert.NotEmpty(t, found[0].Fix)
		})
	}
}

func predicts(names ...rules.Name) []rules.Name { return names }

var (
	ofWeb   = story.OwnedBy("ReplicaSet", "web")
	ofAgent = story.OwnedBy("DaemonSet", "agent")
)

// pool is an initialized node of the pool default, with that expiry and deadline.
func pool(expireAfter, deadline string) *story.Story {
	return story.New().Condition("Initialized", metav1.ConditionTrue, "").EditClaim(func(c *kube.NodeClaim) {
		c.Labels["karpenter.sh/nodepool"] = "default"
		c.Spec = kube.NodeClaimSpec{ExpireAfter: expireAfter, TerminationGracePeriod: deadline}
	})
}

func plainPool() *story.Story { return pool("720h", "") }

// budget adds one that selects every pod of the namespace.
func budget(s *story.Story, name string, healthy, desired, expected int32) *story.Story {
	return s.Send(watch.Added, &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: story.Namespace, Name: name},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}},
		Status: policyv1.PodDisruptionBudgetStatus{CurrentHealthy: healthy, DesiredHealthy: desired, ExpectedPods: expected,
			DisruptionsAllowed: max(healthy-desired, 0)},
	})
}

func withSecondNode(s *story.Story) *story.Story {
	return s.Send(watch.Added,
		&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node-2", Labels: map[string]string{"eks.amazonaws.com/nodegroup": "system"}}})
}

func onSecondNode(p *corev1.Pod) { p.Spec.NodeName = "node-2" }

func tolerating(key string, effect corev1.TaintEffect) story.PodOption {
	return func(p *corev1.Pod) {
		p.Spec.Tolerations = append(p.Spec.Tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect})
	}
}

func TestAWellConfiguredClusterHasNoFinding(t *testing.T) {
	s := budget(withSecondNode(pool("720h", "1h")).Pod("a", ofWeb).Pod("b", ofWeb, onSecondNode).Pod("agent", ofAgent), "web", 2, 1, 2)
	result, err := check.Run(clusterOf(s), check.Scope{}, rules.DefaultSettings())
	require.NoError(t, err)
	assert.Equal(t, check.Result{AsOf: s.Now(), Nodes: 2, Pods: 3, Findings: []check.Finding{}}, result)
}

func TestOnlyTheNamedPoolsAreChecked(t *testing.T) {
	c := clusterOf(withSecondNode(plainPool()).Pod("a", ofWeb, story.TolerateAll).Pod("b", ofWeb, onSecondNode))
	run := func(pools ...string) check.Result {
		result, err := check.Run(c, check.Scope{Pools: pools}, rules.DefaultSettings())
		require.NoError(t, err)
		return result
	}
	assert.Len(t, run("default").Findings, 1, "the replica in the other pool still counts")
	assert.Empty(t, run("system").Findings)
	_, err := check.Run(c, check.Scope{Pools: []string{"defualt"}}, rules.DefaultSettings()) //nolint:misspell // the point
	assert.ErrorContains(t, err, "pools with nodes: default, system")
}

func TestSeveritiesFollowTheSettings(t *testing.T) {
	c := clusterOf(withSecondNode(plainPool()).Pod("a", ofWeb, story.TolerateAll).Pod("b", ofWeb, onSecondNode))
	for _, severity := range []rules.Severity{rules.Critical, rules.Off} {
		settings := rules.DefaultSettings()
		settings.Pools = map[string]rules.Override{"default": func(s *rules.Settings) {
			s.Severities = map[rules.Name]rules.Severity{"tolerates-disruption": severity}
		}}
		result, err := check.Run(c, check.Scope{}, settings)
		require.NoError(t, err)
		assert.Equal(t, strings.TrimPrefix(string(severity), "off"), string(result.Worst()))
	}
}

func TestMissingObjectsAreNeverAPass(t *testing.T) {
	_, err := check.Run(check.NewCluster(), check.Scope{}, rules.DefaultSettings())
	require.ErrorContains(t, err, "need both Nodes and Pods")

	s := story.Unmanaged().EditNode(func(n *corev1.Node) { n.Labels["karpenter.sh/nodepool"] = "default" }).Pod("a", onSecondNode)
	result, err := check.Run(clusterOf(s), check.Scope{}, rules.DefaultSettings())
	require.NoError(t, err)
	for _, missing := range []string{"PodDisruptionBudget", "NodeClaims are missing", "Nodes are missing"} {
		assert.Contains(t, fmt.Sprint(result.NotKnown), missing)
	}
}

func TestARecordingIsCheckedAsOfItsEnd(t *testing.T) {
	s := plainPool().Pod("lost-in-a-gap", story.TolerateAll).At(time.Minute).Pod("deleted", story.TolerateAll).
		Finish("deleted").Pod("stays")
	s.Changes = append(s.Changes, kube.EndOfList("Pod", story.Start.Add(time.Minute), s.Now()))
	result, err := check.Run(clusterOf(s), check.Scope{}, rules.DefaultSettings())
	require.NoError(t, err)
	assert.Equal(t, 1, result.Pods)
}

func TestTheManualHasEachCheck(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/check.md")
	require.NoError(t, err)
	for _, c := range check.All() {
		assert.Contains(t, string(manual), "\n## "+string(c.Name)+"\n")
	}
}
