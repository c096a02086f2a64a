package report_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

const (
	manyRecords, manyOpen = 5000, 100
	usableWithin          = 2 * time.Second
)

// BenchmarkPage gives the times, in seconds, that a reader waits for with a full history and many open disruptions.
func BenchmarkPage(b *testing.B) {
	c, _ := rig.StartBare(b)
	c.InstallRecordCRD()
	obituary, traceID := obituaryIn(b, recorded("harm-rotation"))
	name, hour := regexp.MustCompile(`ip-10-0-[\d-]+`), regexp.MustCompile(`"\d{4}-\d\d-\d\dT\d\d`)
	for i := range manyRecords {
		id, at := fmt.Sprintf("%032x", i+1), time.Now().Add(-time.Duration(2+i%168)*time.Hour).UTC().Format(`"2006-01-02T15`)
		text := hour.ReplaceAllString(name.ReplaceAllString(obituary, fmt.Sprint("node-", i)), at)
		c.Create(recordOf(strings.NewReplacer(traceID, id, "shop", fmt.Sprint("team-", i%200)).Replace(text), id))
	}
	for i := range manyOpen {
		c.Create(&corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("open-", i)},
			Spec:       corev1.NodeSpec{Taints: []corev1.Taint{{Key: rig.DisruptedTaint, Effect: corev1.TaintEffectNoSchedule}}},
			Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
		})
	}
	report := func(name string, took time.Duration, limit time.Duration) {
		b.ReportMetric(took.Seconds(), name)
		require.Less(b, took, limit, name)
	}
	timed := func(do func()) time.Duration {
		began := time.Now()
		do()
		return time.Since(began)
	}
	all := fmt.Sprint("^", manyRecords+manyOpen, " disruptions")
	usable := func(p *page) {
		p.do(chromedp.Reload())
		p.waitFor("h1", all)
		p.waitFor(".obituary[open] dl", "why")
	}

	p, began := visit(b, "about:blank"), time.Now()
	_, p.url = startUI(b, c.Kubeconfig(rig.AdminUser))
	p.do(chromedp.Navigate(p.url))
	p.waitFor(".open h2", fmt.Sprint(manyOpen))
	report("start-to-open", time.Since(began), wait.Limit)
	p.waitFor("#status", "^Live")
	report("start-to-all", time.Since(began), wait.Limit)
	report("live-load", timed(func() { usable(p) }), usableWithin)

	// The open ones change all the time. A timer that should run at once shows for how long the page is busy.
	delays := eval[[]float64](p, `(async () => {
		const delays = [];
		for (const end = performance.now() + 20000; performance.now() < end;) {
			const asked = performance.now();
			await new Promise(done => setTimeout(done, 10));
			delays.push(performance.now() - asked - 10);
		}
		return delays;
	})()`)
	report("longest-busy", time.Duration(slices.Max(delays)*float64(time.Millisecond)), usableWithin)
	report("search", timed(func() {
		p.search("team-7/pair")
		p.waitFor("#workloads", "down 25 times")
	}), usableWithin)
	p.click("#reset")
	var file *page
	report("save", timed(func() { file = saved(p) }), wait.Limit)
	p.do(chromedp.Navigate("about:blank"))
	report("saved-load", timed(func() { usable(file) }), usableWithin)
	info, err := os.Stat(strings.TrimPrefix(file.url, "file://"))
	require.NoError(b, err)
	b.ReportMetric(float64(info.Size())/(1<<20), "saved-MiB")
}
