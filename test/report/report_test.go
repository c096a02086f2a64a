package report_test

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/test/internal/wait"
)

const (
	expired = "ip-10-0-108-238.lab.internal"
	drifted = "ip-10-0-140-242.lab.internal"
	lost    = "ip-10-0-167-24.lab.internal"

	markup = `</script><!--<img src=x onerror="window.ran=1"><b>&amp;{{data}}'`
)

func incident(t *testing.T) *page {
	t.Helper()
	return open(t, recorded("watch-expiry-deadline"), recorded("watch-power-loss"))
}

func TestNodesShareOneAxis(t *testing.T) {
	p := incident(t)
	assert.Equal(t, "3 disruptions: 1 worth a page, 2 worth a ticket.", p.text("h1"))
	assert.Equal(t, []string{expired, drifted, lost}, p.texts("#timeline a .name"))
	assert.Equal(t, []string{lost, expired, drifted}, p.texts("h3"), "the worst comes first")

	// The first node was tainted at 05:42:07, and the last turned Unknown at 05:47:04.
	ticks := eval[map[string]float64](p, `Object.fromEntries([...document.querySelectorAll('#timeline .axis time')]
		.map(e => [e.textContent, (b => b.x + b.width / 2)(e.getBoundingClientRect())]))`)
	second := (ticks["05:46"] - ticks["05:44"]) / 120
	require.Positive(t, second, ticks)
	assert.InDelta(t, ticks["05:44"]-113*second, p.box("#timeline a:first-of-type .bar").X, 2*second)
	assert.InDelta(t, ticks["05:46"]+64*second, p.box("#timeline a:last-of-type .symptom").X, 2*second)

	p.search("ip-10-0-108")
	assert.Equal(t, []string{"taint", "drain", "evict shop/ledger-7d5bc796c-f9cms", "evict shop/checkout-55b86f44cb-kq64v",
		"evict shop/reports-6bf585bc57-ls5zd", "terminate", "NotReady", "Unknown", "lease GC"}, p.texts(".waterfall .name"))
	assert.InDelta(t, 104.0/45, p.box(".waterfall .terminate").Width/p.box(".waterfall .row:nth-child(3) .bar").Width, 0.1)
}

func TestFindingLeadsToItsLine(t *testing.T) {
	p := open(t, "--cause", "expired", recorded("watch-expiry-deadline"))
	file, number, _ := strings.Cut(p.texts(".citation")[0], ":")
	assert.Equal(t, "watch.jsonl.gz", file)
	line, err := strconv.Atoi(number)
	require.NoError(t, err)
	assert.Contains(t, strings.Split(unzipped(t, recorded("watch-expiry-deadline")), "\n")[line-1], "ledger-7d5bc796c-f9cms")

	p.click(".citation")
	assert.Contains(t, p.text(".sources[open] .cited"), recorded("watch-expiry-deadline")+":"+number)
	assert.Contains(t, p.text(".sources[open] .cited"), "was deleted for the node's deadline", "the row says what was claimed")
	assert.InDelta(t, 500, p.box(".cited").Y, 500, "the row is in view")
	p.screenshot("evidence")
}

func TestSearchAndVerdicts(t *testing.T) {
	p := incident(t)
	for words, want := range map[string][]string{
		"REPORTS-6bf":        {expired},
		"grace-period drift": {drifted},
		"instance-lost":      {lost},
		"nothing-like-this":  {},
	} {
		p.search(words)
		assert.Equal(t, want, p.texts("h3"), words)
		assert.Equal(t, want, p.texts("#timeline a .name"), words)
		p.click("#reset")
	}
	p.click("#standings .ticket")
	assert.Equal(t, []string{expired, drifted}, p.texts("h3"))
	p.click("#standings .ticket")
	assert.Len(t, p.texts("h3"), 3)
}

func TestThemesAndNarrowScreens(t *testing.T) {
	p := incident(t)
	isDark := func() bool {
		return eval[bool](p, `getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128`)
	}
	for _, theme := range []string{"light", "dark"} {
		_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}})
		require.NoError(t, err)
		p.do(chromedp.Reload())
		assert.Equal(t, theme == "dark", isDark())
		p.screenshot(theme)
		p.click("#theme")
		assert.Equal(t, theme != "dark", isDark())
	}
	p.do(chromedp.EmulateViewport(390, 1500))
	assert.False(t, p.scrollsSideways())
	p.screenshot("narrow")
}

func copied(p *page) string {
	p.t.Helper()
	for _, permission := range []string{"clipboard-read", "clipboard-write"} {
		_, err := chromedp.CallBrowser(p.ctx, browser.SetPermission, browser.SetPermissionParams{
			BrowserContextID: chromedp.FromContext(p.ctx).BrowserContextID,
			Permission:       &browser.PermissionDescriptor{Name: permission}, Setting: browser.PermissionSettingGranted})
		require.NoError(p.t, err)
	}
	p.click(".obituary .head > button")
	wait.Until(p.t, "the copy", func() bool { return p.texts(".obituary .head > button")[0] != "Copy as Markdown" })
	return eval[string](p, "navigator.clipboard.readText()")
}

func TestCopyAsMarkdown(t *testing.T) {
	markdown := copied(incident(t))
	assert.Contains(t, markdown, "### "+lost+"\n")
	assert.Contains(t, markdown, "| 05:47:04 | Unknown |")
	assert.Contains(t, markdown, "**critical: node-lost.**")
	assert.Contains(t, markdown, "`kubectl get pods -A --field-selector spec.nodeName="+lost+"`")
}

func TestMarkupStaysText(t *testing.T) {
	escaped, err := json.Marshal(markup + "\u202e")
	require.NoError(t, err)
	inJSON := strings.Trim(string(escaped), `"`)
	recording := strings.NewReplacer(expired, "node"+inJSON, "ledger", "ledger"+inJSON, "NodePoolDrifted", "why"+inJSON,
		`nodepool":"default`, `nodepool":"pool`+inJSON).Replace(unzipped(t, recorded("watch-expiry-deadline")))
	p := open(t, save(t, "<i>.jsonl", recording))

	shown := markup + `\u202e`
	assert.Contains(t, p.texts("h3"), "node"+shown)
	assert.Contains(t, p.texts("#timeline .name"), "node"+shown)
	assert.Contains(t, p.text(".finding p"), "shop/ledger"+shown)
	assert.Contains(t, p.text("dd"), "why"+shown)
	assert.Contains(t, p.text("#patterns"), "pool"+shown)
	assert.Contains(t, p.text(".citation"), "<i>.jsonl:")
	assert.Empty(t, p.texts("img, h3 *, .name *"))
	assert.False(t, eval[bool](p, "'ran' in window"))
	assert.False(t, p.scrollsSideways())
	assert.NotRegexp(t, `[^\\]<`, copied(p))
	p.screenshot("markup")
}

// The page's policy is the second guard. That it is reported also shows that the other tests would see a fault.
func TestPolicyStopsAnyOtherScript(t *testing.T) {
	p := incident(t)
	assert.False(t, eval[bool](p,
		`document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'})), 'ran' in window`))
	wait.Until(t, "the report of the breach", func() bool {
		return strings.Contains(strings.Join(p.takeFaults(), ""), "Content Security Policy")
	})
}

func TestNoDisruption(t *testing.T) {
	p := open(t, "--cause", "repair", recorded("watch-drift"))
	assert.Equal(t, "Nothing matches: the filters left out 1 disruption.", p.text("h1"))
}

func TestAnOpenDisruptionWasLastSeen(t *testing.T) {
	lines := strings.SplitAfter(busyDay(), "\n")
	p := open(t, save(t, "cut.jsonl", strings.Join(lines[4:7], "")))
	assert.Contains(t, p.text("h1"), "1 in progress when last seen.")
	assert.Contains(t, p.text(".obituary summary"), "last seen at 2026-03-01 00:03:00 UTC, in progress for 1m by then")
	assert.Equal(t, "1m…", p.text("#timeline .took"))
}

func TestWhatWasSkippedIsOnThePage(t *testing.T) {
	assert.Empty(t, incident(t).texts("#skipped li"))
	p := open(t, "--cause", "repair", recorded("watch-drift"), save(t, "<b>notes.txt", "call the vendor\n"))
	assert.Contains(t, p.text("h1"), "Not all the evidence was used: 1 part skipped.")
	assert.Contains(t, p.text("#skipped li"), "<b>notes.txt: nothing usable")
	assert.Positive(t, p.box("#skipped").Width)
}

func TestThousandDisruptions(t *testing.T) {
	p := open(t, save(t, "day.jsonl", busyDay()))
	assert.Contains(t, p.text("h1"), "1000 disruptions: 10 worth a page")
	assert.ElementsMatch(t, []string{"web300", "apps234", "batch233", "gpu233"}, p.texts(".dense .label"))
	assert.Len(t, p.texts("h3"), 100)
	assert.Len(t, p.texts("summary .badge.page"), 10)
	p.screenshot("thousand")
	for range 9 {
		p.click("#more")
	}
	assert.Len(t, p.texts("h3"), 1000)

	assert.Contains(t, p.text(".series"), "300 nodes of pool web were taken as drifted within 1h40m, all for AMIDrift.")
	p.click(".series button")
	assert.Equal(t, "Obituaries: 300 of 1000", p.text("#count"))
	p.screenshot("wave")

	track := p.box(".dense .row:last-child .track")
	p.do(chromedp.DragAndDropXY(track.X+track.Width*0.50, track.Y+10, track.X+track.Width*0.55, track.Y+10))
	assert.InDelta(t, 22, len(p.texts("#timeline a.row")), 3, "five minutes of the wave, a row for each node")
	p.screenshot("zoomed")

	name := p.texts("#timeline a:last-of-type .name")[0]
	p.click("#timeline a:last-of-type")
	assert.Contains(t, p.texts(".obituary[open] h3"), name)
	p.do(chromedp.Reload())
	assert.Equal(t, []string{name}, p.texts(".obituary[open] h3"), "the address keeps the open one")

	p.click("#reset")
	p.search("n0999")
	assert.Equal(t, []string{"n0999"}, p.texts("h3"))
	far := visit(t, p.url+"#n0998")
	assert.Equal(t, []string{"n0998"}, far.texts(".obituary[open] h3"), "the address leads to an obituary beyond the first page")
	assert.InDelta(t, 500, far.box(".obituary[open]").Y, 500)
}
