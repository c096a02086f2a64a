// Package report_test opens the pages of `nodeobit audit -o html` and `nodeobit ui` in real Chromium.
package report_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/programs"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

// chromium is the browser that the tests share.
var chromium context.Context

var errNoBrowser = errors.New("skipped: these tests need chromium on PATH")

func TestMain(m *testing.M) {
	ctx, stop, err := startBrowser()
	if err != nil {
		if fmt.Fprintln(os.Stderr, err); errors.Is(err, errNoBrowser) && os.Getenv("CI") == "" {
			return
		}
		os.Exit(1)
	}
	defer stop()
	chromium = ctx
	rig.Main(m)
}

// page is one report in a tab of its own.
type page struct {
	t   testing.TB
	ctx context.Context
	url string

	mu sync.Mutex
	// faults are errors of the script, breaches of the page's policy, and requests for anything but the page.
	faults []string
}

// open audits the paths and shows the report. The test fails if the page has a fault by its end.
func open(t *testing.T, args ...string) *page {
	t.Helper()
	result := process.Run(t, process.Spec{Path: programs.Nodeobit(t), Args: append([]string{"audit", "-o", "html"}, args...)})
	require.Zero(t, result.ExitCode, result.Stderr)
	return visit(t, "file://"+save(t, "report.html", result.Stdout))
}

func visit(t testing.TB, url string) *page {
	t.Helper()
	p := &page{t: t, url: url, ctx: newTab(t)}
	require.NoError(t, chromedp.Listen(p.ctx, p.observe))
	t.Cleanup(func() { assert.Empty(t, p.takeFaults()) })
	p.do(chromedp.EmulateViewport(1200, 1000), chromedp.Navigate(p.url))
	return p
}

func startBrowser() (context.Context, func(), error) {
	var path string
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		path, _ = exec.LookPath(name)
		if path != "" {
			break
		}
	}
	if path == "" {
		return nil, nil, errNoBrowser
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.StartTimeout(wait.Limit),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, _ = chromedp.NewContext(ctx)
	return ctx, stop, chromedp.Do(ctx)
}

func newTab(t testing.TB) context.Context {
	t.Helper()
	// A tab that another one covers draws no frames, and its timers are slowed.
	ctx, closeTab := chromedp.NewContext(chromium, chromedp.WithNewBrowserContext())
	t.Cleanup(closeTab)
	ctx, stopWaiting := context.WithTimeout(ctx, 4*wait.Limit)
	t.Cleanup(stopWaiting)
	return ctx
}

func (p *page) observe(event any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		p.faults = append(p.faults, fmt.Sprint(e.ExceptionDetails.Text, e.ExceptionDetails.Exception))
	case *log.EventEntryAdded:
		p.faults = append(p.faults, e.Entry.Text)
	case *network.EventRequestWillBeSent:
		own, _, _ := strings.Cut(strings.Split(p.url, "#")[0], "?")
		if !strings.HasPrefix(strings.TrimPrefix(e.Request.URL, "blob:"), own) && !strings.HasPrefix(e.Request.URL, "data:") {
			p.faults = append(p.faults, "requested "+e.Request.URL)
		}
	}
}

func (p *page) takeFaults() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	faults := p.faults
	p.faults = nil
	return faults
}

func (p *page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	require.NoError(p.t, chromedp.Do(p.ctx, steps...))
}

func eval[T any](p *page, expression string, args ...any) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](fmt.Sprintf(expression, args...), chromedp.EvalAwaitPromise))
	require.NoError(p.t, err)
	return value
}

func (p *page) click(selector string) {
	p.t.Helper()
	require.NotEmpty(p.t, p.texts(selector), selector)
	p.do(chromedp.Click(chromedp.CSS(selector)))
}

func (p *page) search(text string) {
	p.t.Helper()
	p.do(chromedp.SendKeys(chromedp.CSS("#search"), text))
}

func (p *page) texts(selector string) []string {
	p.t.Helper()
	return eval[[]string](p, "[...document.querySelectorAll(%q)].map(e => e.textContent)", selector)
}

func (p *page) text(selector string) string {
	p.t.Helper()
	return strings.Join(p.texts(selector), "\n")
}

// shown is the text that a reader sees, with single spaces.
func (p *page) shown(selector string) string {
	p.t.Helper()
	text := eval[string](p, "[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText).join(' ')", selector)
	return strings.Join(strings.Fields(text), " ")
}

// waitFor returns how long it took until that part of the page matched.
func (p *page) waitFor(selector, pattern string) time.Duration {
	p.t.Helper()
	began, wanted, last := time.Now(), regexp.MustCompile(pattern), ""
	defer func() {
		if !wanted.MatchString(last) {
			p.t.Logf("the page has: %s", last)
		}
	}()
	wait.Until(p.t, selector+" to show "+pattern, func() bool {
		last = p.shown(selector)
		return wanted.MatchString(last)
	})
	return time.Since(began)
}

func (p *page) address() string { return eval[string](p, "location.href") }

// back returns when the page has been told.
func (p *page) back() {
	eval[bool](p, "new Promise(done => { addEventListener('popstate', () => done(true)); history.back(); })")
}

func (p *page) resize(width int64) {
	p.t.Helper()
	p.do(chromedp.EmulateViewport(width, 1000))
	eval[bool](p, "new Promise(done => requestAnimationFrame(() => done(true)))")
}

type box struct{ X, Y, Width, Height float64 }

func (p *page) box(selector string) box {
	p.t.Helper()
	return eval[box](p,
		"(b => ({X: b.x, Y: b.y, Width: b.width, Height: b.height}))(document.querySelector(%q).getBoundingClientRect())", selector)
}

func (p *page) scrollsSideways() bool {
	return eval[bool](p, "document.documentElement.scrollWidth > innerWidth")
}

// screenshot saves the page for a person to look at, if NODEOBIT_SCREENSHOTS names a folder.
func (p *page) screenshot(name string) {
	p.t.Helper()
	if dir := os.Getenv("NODEOBIT_SCREENSHOTS"); dir != "" {
		png, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
		require.NoError(p.t, err)
		require.NoError(p.t, os.WriteFile(filepath.Join(dir, name+".png"), png, 0o600))
	}
}

func save(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
