package report_test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// seen is what the address must bring back.
type seen struct {
	Search, Order, Pressed, Count, Axis string
	Cards, Open                         []string
}

func seenOn(p *page) seen {
	return seen{
		eval[string](p, "byID('search').value"), eval[string](p, "byID('order').value"), p.text("[aria-pressed=true]"), p.text("#count"),
		p.text("#timeline .axis"), p.texts("h3"), p.texts(".obituary[open] h3"),
	}
}

func TestTheAddressHoldsTheView(t *testing.T) {
	p := open(t, save(t, "day.jsonl", busyDay()))
	steps := []seen{seenOn(p)}
	step := func() { steps = append(steps, seenOn(p)) }
	p.search("drifted web")
	step()
	p.click("#standings .unproven")
	step()
	eval[bool](p, "Object.assign(byID('order'), {value: 'time'}).dispatchEvent(new Event('change'))")
	step()
	track := p.box(".dense .row:last-child .track")
	p.do(chromedp.DragAndDropXY(track.X+track.Width*0.50, track.Y+10, track.X+track.Width*0.55, track.Y+10))
	step()
	require.Regexp(t, `^Obituaries: \d\d of 1000`, p.text("#count"))

	p.click(".obituary:nth-child(5) h3")
	p.click(".obituary:nth-child(3) h3")
	want := seenOn(p)
	want.Open = want.Cards[2:3]
	assert.Equal(t, want, seenOn(visit(t, p.address())), "sent to someone")
	p.do(chromedp.Reload())
	assert.Equal(t, want, seenOn(p), "reloaded")

	p.back()
	assert.Equal(t, want.Cards[4:5], seenOn(p).Open)
	for i := len(steps) - 1; i >= 0; i-- {
		p.back()
		assert.Equal(t, steps[i], seenOn(p), "back at step %d", i)
	}
}

func TestClosingACardTakesItOutOfTheAddress(t *testing.T) {
	p := incident(t)
	p.click(".obituary:last-child h3") // all three were open
	p.click(".obituary:last-child h3")
	assert.Equal(t, p.url+"#"+eval[string](p, "document.querySelector('.obituary:last-child').id"), p.address())
	p.click(".obituary:last-child h3")
	assert.Equal(t, p.url, p.address())
}

func TestALinkToSomethingUnknownSaysSo(t *testing.T) {
	url := incident(t).url
	for hash, want := range map[string]string{
		"":                 "^$",
		"#" + lost:         "^$",
		"#0123abc":         `no obituary of "0123abc"`,
		"#%3Cb%3E%E0%A4%A": `no obituary of "<b>`,
		"#group=gone":      `no rotation or pattern "gone"`,
		"#verdict=great":   `no verdict "great"`,
	} {
		assert.Regexp(t, want, visit(t, url+hash).shown("#unknown"), hash)
	}
}

func TestAFullNameFindsThatNodeFirst(t *testing.T) {
	p := open(t, save(t, "karpenter.log", oneCommand(65)))
	p.search("n2")
	assert.Greater(t, len(p.texts("h3")), 11, "others begin with that name, or tell of the node")
	assert.Equal(t, "n2", p.texts("h3")[0])
	assert.Equal(t, []string{"n2"}, p.texts(".obituary[open] h3"))
}
