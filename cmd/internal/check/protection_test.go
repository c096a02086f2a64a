package check_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/cmd/internal/check"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

// These are a kind, a space and the object's JSON, for the kinds that a story does not have.
const (
	protectedShop = `Namespace {"metadata": {"name": "shop", "labels": {"nodeobit.dev/protect": "true"}}}`
	allEnforced   = `MutatingWebhookConfiguration {"webhooks": [{"name": "surge.nodeobit.dev"}, {"name": "pre-stop.nodeobit.dev"},
		{"name": "drain-tolerating.nodeobit.dev"}]}`
	named      = `"metadata": {"namespace": "shop", "name": "web"}`
	webService = `Service {` + named + `, "spec": {"selector": {"app": "a"}}}`
)

// said gives what one check says, as "severity: message fix" on a line for each finding.
func said(t *testing.T, name rules.Name, s *story.Story, others ...string) string {
	t.Helper()
	return saidWith(t, rules.DefaultSettings(), name, s, others...)
}

func saidWith(t *testing.T, settings rules.Settings, name rules.Name, s *story.Story, others ...string) string {
	t.Helper()
	return saidOf(t, clusterOf(s), settings, name, others...)
}

func saidOf(t *testing.T, c *check.Cluster, settings rules.Settings, name rules.Name, others ...string) string {
	t.Helper()
	for _, other := range others {
		kind, object, _ := strings.Cut(other, " ")
		require.True(t, c.AddJSON(metav1.TypeMeta{Kind: kind}, []byte(object)), other)
	}
	result, err := check.Run(c, check.Scope{}, settings)
	require.NoError(t, err)
	var lines []string
	for _, f := range result.Findings {
		if f.Check == name {
			lines = append(lines, string(f.Severity)+": "+f.Message+" "+f.Fix)
		}
	}
	return strings.Join(lines, "\n")
}

func serving(options ...story.PodOption) *story.Story {
	return plainPool().Pod("a", append([]story.PodOption{story.Serving}, options...)...)
}

func TestTheFixNamesWhatIsMissingForSurge(t *testing.T) {
	const name, label = "single-point-of-failure", "`kubectl label namespace shop nodeobit.dev/protect=true`"
	assert.Contains(t, said(t, name, serving()), "Or enforce surge, and protect its namespace: "+label)
	assert.Contains(t, said(t, name, serving(), allEnforced), "Or let surge protect its namespace: "+label)
	assert.Contains(t, said(t, name, serving(), protectedShop), "Or enforce surge.")
	assert.Empty(t, said(t, name, serving(), protectedShop, allEnforced))
	assert.Contains(t, said(t, name, serving(), webService), "It serves 1 Service: shop/web.")
}

func TestTheFixDependsOnWhatIsKnownOfTheInstallation(t *testing.T) {
	fix := func(edit func(*check.Cluster), others ...string) string {
		c := clusterOf(serving())
		edit(c)
		return saidOf(t, c, rules.DefaultSettings(), "single-point-of-failure", others...)
	}
	hidden := func(c *check.Cluster) {
		for _, kind := range check.OtherKinds() {
			c.Forbidden(kind)
		}
	}
	assert.Contains(t, fix(hidden, protectedShop), "Or rely on surge, if the cluster's owner has turned it on")
	assert.Contains(t, fix(hidden), "Or ask the cluster's owner whether surge is on, and to protect its namespace")
	halted := func(c *check.Cluster) { c.Installation.Halt, c.Installation.Remedy = "it is paused", "`go on`" }
	assert.Contains(t, fix(halted, protectedShop, allEnforced), "Or get surge to work again, since it is paused: `go on`.")
}

func TestCheckSaysWhySurgeCannotProtect(t *testing.T) {
	mounts := func(p *corev1.Pod) {
		source := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "web"}
		p.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: source}}}
	}
	claim := func(mode string) string {
		return `PersistentVolumeClaim {` + named + `, "spec": {"accessModes": ["` + mode + `"]}}`
	}
	const large = `Deployment {` + named + `, "spec": {"template": {"spec": {"containers": [{"resources": {"requests": {"cpu": "600m"}}}]}}}}`
	quota := func(used string) string {
		return `ResourceQuota {` + named + `, "status": {"hard": {"requests.cpu": "1"}, "used": {"requests.cpu": "` + used + `"}}}`
	}
	of := func(s *story.Story, others ...string) string {
		return said(t, "single-point-of-failure", s, append(others, protectedShop, allEnforced)...)
	}
	assert.Contains(t, of(serving(), `Deployment {`+named+`, "spec": {"strategy": {"type": "Recreate"}}}`), "its strategy is Recreate")
	assert.Contains(t, of(serving(func(p *corev1.Pod) { p.Spec.Containers[0].ReadinessProbe = nil })), "no readiness probe")
	assert.Contains(t, of(serving(story.OwnedBy("StatefulSet", "web"))), "a StatefulSet")
	assert.Contains(t, of(serving(mounts), claim("ReadWriteOnce")), "a ReadWriteOnce claim")
	pinned := func(p *corev1.Pod) { p.Spec.NodeSelector = map[string]string{corev1.LabelHostname: story.Node} }
	assert.Contains(t, of(serving(pinned)), "surge cannot protect it: it can run on only one node")
	assert.Contains(t, of(serving(mounts)), "only if it is ReadWriteMany")
	assert.Empty(t, of(serving(mounts), claim("ReadWriteMany")))
	assert.Contains(t, of(serving(), large, quota("600m")), "a ResourceQuota has no room")
	assert.Empty(t, of(serving(), large, quota("400m")))
	assert.Contains(t, of(pool("720h", "1m").Pod("a", story.Serving)), "deadline of 1m and its own grace period of 30s leave 20s")
	assert.Empty(t, of(pool("720h", "10m").Pod("a", story.Serving)))
}

func TestABudgetThatNeverAllowsKeepsKarpenterFromChoosing(t *testing.T) {
	locked := budget(serving(), "web", 1, 1, 1)
	assert.Regexp(t, "^warning: .*Karpenter will not choose such a node.*enforce surge", said(t, "budget-blocks", locked))
	assert.Regexp(t, "^info: .*surge starts an extra pod.*Karpenter will not choose such a node",
		said(t, "budget-blocks", locked, protectedShop, allEnforced))
	assert.Regexp(t, "^warning: .*is not enough", said(t, "budget-blocks", budget(serving(), "web", 1, 2, 1), protectedShop, allEnforced))
}

func TestDrainToleratingIsTheFixForAToleration(t *testing.T) {
	assert.Contains(t, said(t, "tolerates-disruption", serving(story.TolerateAll)), "enforce drain-tolerating")
	assert.Empty(t, said(t, "tolerates-disruption", serving(story.TolerateAll), protectedShop, allEnforced))
	bare := serving(story.TolerateAll, func(p *corev1.Pod) { p.OwnerReferences = nil })
	assert.Regexp(t, `^warning: .*karpenter.sh/disrupted\.$`, said(t, "tolerates-disruption", bare, protectedShop, allEnforced))
}

func TestAMisspeltNamespacePassesNothing(t *testing.T) {
	_, err := check.Run(clusterOf(serving()), check.Scope{Namespace: "shpo"}, rules.DefaultSettings())
	assert.EqualError(t, err, `no pod is in the namespace "shpo"`)
}

func TestNoPreStop(t *testing.T) {
	hooked := func(p *corev1.Pod) {
		p.Spec.Containers[0].Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{}}
	}
	assert.Regexp(t, "^info: Deployment shop/web has no preStop.*1 Service: shop/web.*enforce pre-stop",
		said(t, "no-pre-stop", serving(), webService))
	assert.Contains(t, said(t, "no-pre-stop", serving(), webService, protectedShop, allEnforced), "Restart it")
	assert.NotEmpty(t, said(t, "no-pre-stop", serving()), "no Service was given")
	assert.Empty(t, said(t, "no-pre-stop", serving(), strings.Replace(webService, `"a"`, `"other"`, 1)))
	assert.Empty(t, said(t, "no-pre-stop", serving(hooked), webService))
}

func TestBalancerNotAwaited(t *testing.T) {
	const balanced = `Service {` + named + `, "spec": {"selector": {"app": "a"}, "ports": [{"nodePort": 30080}]}}`
	assert.Contains(t, said(t, "balancer-not-awaited", serving(), balanced), "enforce await-balancers")
	assert.Empty(t, said(t, "balancer-not-awaited", serving(), webService))
	assert.Empty(t, said(t, "balancer-not-awaited", story.Unmanaged(), balanced))
}

func TestAPauseThatNodeobitMakesItselfStaysNotKnown(t *testing.T) {
	c := clusterOf(serving())
	c.Installation.IsWorking = true
	saidOf(t, c, rules.DefaultSettings(), "single-point-of-failure", protectedShop, allEnforced)
	result, err := check.Run(c, check.Scope{}, rules.DefaultSettings())
	require.NoError(t, err)
	require.NotEmpty(t, result.NotKnown)
	assert.Contains(t, result.NotKnown[len(result.NotKnown)-1].Question, "paused its actions by itself")
}

func TestNodeobitsOwnPodsNeedNoPreStop(t *testing.T) {
	require.NotEmpty(t, said(t, "no-pre-stop", serving()))
	assert.Empty(t, said(t, "no-pre-stop", serving(func(p *corev1.Pod) { p.Labels["app.kubernetes.io/name"] = "nodeobit" })))
}
