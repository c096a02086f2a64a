package report_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodeobit/nodeobit/test/internal/kubelet"
	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/programs"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

// startUI returns the process and the address that it printed.
func startUI(t testing.TB, kubeconfig string, args ...string) (*process.Process, string) {
	t.Helper()
	ui := process.Start(t, process.Spec{Path: programs.Nodeobit(t), Args: append([]string{"ui", "--kubeconfig", kubeconfig}, args...)})
	wait.Until(t, "the address", func() bool { return strings.HasSuffix(ui.Stdout(), "\n") || !ui.Running() })
	require.Regexp(t, `^http://127\.0\.0\.1:\d+/\?token=\w{26}\n$`, ui.Stdout(), ui.Stderr())
	return ui, strings.TrimSpace(ui.Stdout())
}

func visitUI(t testing.TB, kubeconfig string, args ...string) *page {
	t.Helper()
	_, url := startUI(t, kubeconfig, args...)
	p := visit(t, url)
	p.waitFor("#status", "^Live")
	return p
}

// saved presses the button, and opens what the browser has downloaded.
func saved(p *page) *page {
	p.t.Helper()
	dir := p.t.TempDir()
	_, err := chromedp.CallBrowser(p.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{
		Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: dir, BrowserContextID: chromedp.FromContext(p.ctx).BrowserContextID,
	})
	require.NoError(p.t, err)
	p.click("#save")
	var files []string
	wait.Until(p.t, "the download", func() bool {
		files, _ = filepath.Glob(filepath.Join(dir, "nodeobit-*.html"))
		return len(files) > 0
	})
	return visit(p.t, "file://"+files[0])
}

// mentions returns the places in a saved page's data that match.
func (p *page) mentions(pattern string) []string {
	return regexp.MustCompile(`.{0,40}(`+pattern+`).{0,40}`).FindAllString(p.text("script[type]"), -1)
}

// obituaryIn is the JSON of the first disruption in that recording, and its trace ID.
func obituaryIn(t testing.TB, recording string) (text, traceID string) {
	var report struct{ Disruptions []json.RawMessage }
	out := process.Run(t, process.Spec{Path: programs.Nodeobit(t), Args: []string{"audit", "-o", "json", recording}}).Stdout
	require.NoError(t, json.Unmarshal([]byte(out), &report))
	var packed bytes.Buffer
	require.NoError(t, json.Compact(&packed, report.Disruptions[0]))
	var first struct{ TraceID string }
	require.NoError(t, json.Unmarshal(packed.Bytes(), &first))
	return strings.ReplaceAll(packed.String(), `"closed":false`, `"closed":true`), first.TraceID
}

func recordOf(obituary, traceID string) *unstructured.Unstructured {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	_, _ = zipper.Write([]byte(obituary)) // a buffer cannot fail
	_ = zipper.Close()
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "nodeobit.dev/v1alpha1", "kind": "NodeDisruption",
		"metadata": map[string]any{"name": traceID, "labels": map[string]any{"nodeobit.dev/state": "done"}},
		"obituary": map[string]any{"encoding": "json+gzip", "data": base64.StdEncoding.EncodeToString(packed.Bytes())},
	}}
}

func TestUIFromNoInstallationToATeam(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, rig.Options{})
	drained := c.BootNodes(kubelet.Config{Name: "drained"}, kubelet.Config{Name: "spare"})[0]
	c.Deploy(rig.App{Name: "checkout", On: drained})
	assertJudgesAsTheInstallation(t, c)
	kubeconfig, front := c.ProxiedKubeconfig(rig.NodeobitUser)
	ui, url := startUI(t, kubeconfig, "--settle", "1s")
	p := visit(t, url+"#drained")

	t.Log("with no installation, it watches the cluster itself")
	p.waitFor("#status", "^Live. nodeobit is not installed")
	p.waitFor("#unknown", `no obituary of "drained"`)
	p.click(".forecast summary")
	p.waitFor(".forecast", "single-point-of-failure.*shop/checkout")
	drained.Drain()
	p.waitFor(".obituary", "drained.*manual, in progress")
	assert.Empty(t, p.shown("#unknown"))
	assert.Contains(t, p.shown(".forecast"), "shop/checkout", "what the reader unfolded stays so")

	t.Log("it loses the cluster, and catches up")
	front.Refuse()
	p.waitFor("#status", "lost the cluster.*The page is as of")
	p.waitFor(".obituary", "last seen at")
	drained.PowerOff()
	drained.Delete()
	front.Resume()
	p.waitFor("#status", "^Live")
	p.waitFor(".obituary", "drained.*manual, terminated")

	t.Log("records appear, with markup in their names")
	c.InstallRecordCRD()
	obituary, traceID := obituaryIn(t, recorded("harm-rotation"))
	record := recordOf(withMarkup(obituary), traceID)
	c.Create(record)
	p.waitFor("#status", `^Live\.$`)
	p.waitFor("#timeline", "onerror")
	p.search("pair")
	p.waitFor(".obituary[open] .impact", "onerror")
	for _, part := range []string{"h3", "#workloads strong", "#timeline .workload .name", ".harm", "#patterns"} {
		assert.Contains(t, p.text(part), markup, part)
	}
	assert.Empty(t, p.texts("img, h3 *, .name *"))
	assert.False(t, eval[bool](p, "'ran' in window"))

	t.Log("what is shown is saved")
	plain := saved(p)
	assert.Equal(t, p.texts("h3"), plain.texts("h3"))
	assert.Equal(t, p.texts(".impact td"), plain.texts(".impact td"))
	assert.Contains(t, plain.text("h1"), "The filters left out 1 more.")
	p.click("#redact")
	hidden := saved(p)
	assert.Regexp(t, `^node-\d+`, hidden.text("h3"))
	assert.NotEmpty(t, hidden.texts(".forecast .finding"))
	assert.Empty(t, hidden.mentions(`shop|checkout|"spare|onerror=|10-0-|`+traceID))

	assertOthersSeeOnlyWhatTheyMay(t, c)
	c.Delete(record)
	p.waitFor("#count", "0 of 1")
	assert.Empty(t, c.Writes(rig.NodeobitUser))

	assert.Empty(t, p.takeFaults())
	assert.Zero(t, ui.Stop())
	p.waitFor("#status", "not current: nodeobit ui does not answer")
	p.do(chromedp.Navigate("about:blank"))
	assert.Contains(t, p.takeFaults()[0], "net::ERR_")
}

func assertJudgesAsTheInstallation(t *testing.T, c *rig.Cluster) {
	own := metav1.ObjectMeta{Namespace: rig.Namespace, Name: "nodeobit"}
	lease := &coordinationv1.Lease{ObjectMeta: own, Spec: coordinationv1.LeaseSpec{RenewTime: new(metav1.NowMicro())}}
	c.Create(lease)
	defer c.Delete(lease)
	c.Create(&corev1.ConfigMap{ObjectMeta: own, Data: map[string]string{"config.yaml": "severities: {workload-outage: critical}"}})
	p := visitUI(t, c.Kubeconfig(rig.AdminUser))
	p.waitFor(".forecast summary", "1 serious finding")
	p.do(chromedp.Navigate("about:blank"))
}

func withMarkup(obituary string) string {
	escaped, _ := json.Marshal(markup)
	inJSON := strings.Trim(string(escaped), `"`)
	return strings.NewReplacer(".lab.internal", inJSON, "pair", "pair"+inJSON).Replace(obituary)
}

func assertOthersSeeOnlyWhatTheyMay(t *testing.T, c *rig.Cluster) {
	kubeconfig := c.Kubeconfig(rig.NobodyUser)
	refused := c.Exec("ui", "--kubeconfig", kubeconfig, "-n", rig.Namespace)
	assert.Equal(t, 2, refused.ExitCode)
	assert.Contains(t, refused.Stderr, "missing permission")

	nobody := []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: rig.NobodyUser}}
	role := rbacv1.RoleRef{Kind: "ClusterRole", Name: "reader"}
	c.Create(&rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: role.Name}, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{"nodeobit.dev"}, Resources: []string{"*"}, Verbs: []string{"list", "watch"}},
	}})
	c.Create(&rbacv1.RoleBinding{ObjectMeta: metav1.ObjectMeta{Namespace: rig.Namespace, Name: "team"}, RoleRef: role, Subjects: nobody})
	for namespace, workload := range map[string]string{rig.Namespace: "cart", "default": "ledger"} {
		c.Apply(`{apiVersion: nodeobit.dev/v1alpha1, kind: WorkloadDisruption, metadata: {namespace: ` + namespace + `, name: one},
  workload: {kind: Deployment, name: ` + workload + `}, node: old, cause: drifted, planned: true, severity: warning, outage: 12s, traceID: abc,
  harm: "` + namespace + `/` + workload + ` was down for 12s.", fix: "Run two replicas.", start: "2026-03-01T12:00:00Z"}`)
	}
	why := func() process.Result { return c.Exec("why", "cart", "-n", rig.Namespace, "--kubeconfig", kubeconfig) }
	wait.Until(t, "the team's role", func() bool { return why().ExitCode == 0 })
	team := visitUI(t, kubeconfig, "-n", rig.Namespace)
	team.waitFor(".obituary dl", "harm")
	assert.Contains(t, strings.Join(strings.Fields(why().Stdout), " "), team.shown(".obituary dl"))
	assert.Equal(t, []string{"shop/cart"}, team.texts("h3"))
	assert.NotRegexp(t, "ledger|drained|pair", team.text("header, #now, main"))
	team.click("#redact")
	assert.Empty(t, saved(team).mentions("shop|cart"))

	c.Create(&rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: "reader"}, RoleRef: role, Subjects: nobody})
	wait.Until(t, "the reader's role", func() bool {
		return strings.HasPrefix(c.Exec("list", "-o", "name", "--kubeconfig", kubeconfig).Stdout, "nodedisruption")
	})
	reader := visitUI(t, kubeconfig)
	assert.Len(t, reader.texts("h3"), 1)
	assert.Contains(t, reader.shown("#skipped"), "rotations, births and the forecast: missing permission to list and watch nodes")
}
