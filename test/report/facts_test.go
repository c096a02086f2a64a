package report_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// statements are the smallest parts of a card that state a fact.
const statements = ".body :is(dd:not(:has(.relative)), .relative, td, .waterfall .label > *, .took, .finding p:not(.next))"

func TestMarkdownHasWhatTheCardHas(t *testing.T) {
	for _, input := range []string{
		recorded("harm-rotation"), filepath.Join("..", "testdata", "cases", "report-06-spot-shutdown-before-drain"),
		save(t, "karpenter.log", oneCommand(65)),
	} {
		p := open(t, input)
		letters := strings.NewReplacer(`\`, "", "`", "", "*", "", ":", "", ".", "").Replace
		markdown, facts := letters(copied(p)), p.texts(".obituary:first-child "+statements)
		require.Greater(t, len(facts), 20)
		for _, fact := range facts {
			assert.Contains(t, markdown, letters(fact), "%s: %s", input, fact)
		}
	}
}

func TestCopyWithNoClipboard(t *testing.T) {
	p := incident(t)
	eval[bool](p, "delete Navigator.prototype.clipboard")
	p.click(".obituary .head > button")
	p.waitFor("#copy", "press Ctrl")
	selected := eval[string](p, "(e => e.value.slice(e.selectionStart, e.selectionEnd))(document.activeElement)")
	assert.Regexp(t, "(?s)^### "+lost+".*Evidence", selected)
}

func TestRelativesAreFoldedAndNoneIsDropped(t *testing.T) {
	p := open(t, save(t, "karpenter.log", oneCommand(65)))
	assert.Regexp(t, `^replaced by apps-new taken with n\d+ ?n\d+ ?n\d+ ?and \d+ more$`, p.shown(".obituary[open] dd:has(.relative)"))
	folded := p.box(".obituary[open] dd:has(.relative)").Height
	p.click(".obituary[open] dd .more")
	assert.Greater(t, p.box(".obituary[open] dd:has(.relative)").Height, folded)
	assert.Len(t, p.texts(".obituary[open] a.relative"), 32, "an obituary links to that many at most")
}

// onPaper lays the page out as for A4, and returns what ends that.
func onPaper(p *page) (done func()) {
	setMedia := func(media string) {
		_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: media})
		require.NoError(p.t, err)
	}
	p.resize(718)
	setMedia("print")
	eval[bool](p, "dispatchEvent(new Event('beforeprint'))")
	return func() {
		setMedia("")
		eval[bool](p, "dispatchEvent(new Event('afterprint'))")
	}
}

// cutOff lists what sticks out of the page, or is cut short.
func cutOff(p *page, selector string) []string {
	return eval[[]string](p, `[...document.querySelectorAll(%q)].filter(e => e.checkVisibility() &&
		(e.getBoundingClientRect().right > innerWidth || e.scrollWidth > e.clientWidth + 1)).map(e => e.textContent)`, selector)
}

func TestPrintHasEverything(t *testing.T) {
	p := open(t, recorded("harm-rotation"), recorded("watch-expiry-deadline"), recorded("watch-power-loss"))
	done := onPaper(p)
	assert.Len(t, p.texts(".obituary[open] .body"), 4)
	assert.Greater(t, len(p.texts(statements)), 300)
	assert.Empty(t, eval[[]string](p, "[...document.querySelectorAll(%q)].filter(e => !e.checkVisibility()).map(e => e.textContent)",
		statements))
	assert.Empty(t, cutOff(p, "td, th, .name, .impact, .tables .panel"))
	assert.Empty(t, overlapping(p))
	p.screenshot("print")
	done()
	assert.Len(t, p.texts(".obituary[open]"), 1)
	assert.Empty(t, p.texts(".sources[open]"))

	many := open(t, save(t, "day.jsonl", busyDay()))
	onPaper(many)
	assert.Len(t, many.texts(".obituary[open] .body"), 500)
	assert.Contains(t, many.shown("#unprinted"), "500 more are not printed")
}

// overlapping lists the labels of any time axis that touch the next.
func overlapping(p *page) []string {
	return eval[[]string](p, `[...document.querySelectorAll('.axis time')].filter(e => e.nextSibling &&
		e.getBoundingClientRect().right >= e.nextSibling.getBoundingClientRect().left).map(e => e.textContent)`)
}

func TestDatesOnTheAxisStayApart(t *testing.T) {
	day := save(t, "day.jsonl", busyDay())
	for _, p := range []*page{incident(t), open(t, day), open(t, day, recorded("watch-drift")), open(t, recorded("watch-drift"),
		recorded("harm-rotation"))} {
		for _, width := range []int64{1400, 1024, 900, 770, 600, 390, 320} {
			p.resize(width)
			assert.Empty(t, overlapping(p), width)
			assert.False(t, p.scrollsSideways(), width)
			assert.Empty(t, cutOff(p, ".impact, .tables .panel"), width)
		}
		p.resize(1024)
		assert.Greater(t, len(p.texts("#timeline .axis time")), 1)
	}
}

func TestOnAPhoneTheDowntimeIsInView(t *testing.T) {
	p := open(t, recorded("harm-rotation"), recorded("watch-power-loss"))
	p.resize(360)
	assert.Regexp(t, `\ds`, p.shown(`.impact td[data-heading="DOWN FOR"]`))
	assert.Empty(t, cutOff(p, "td, .impact, .tables .panel"))
	p.screenshot("phone")
}
