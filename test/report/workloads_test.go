package report_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/programs"
)

func TestAWorkloadIsAWayIn(t *testing.T) {
	p := open(t, recorded("harm-rotation"), recorded("watch-expiry-deadline"), recorded("watch-power-loss"))
	assert.Regexp(t, `shop/\w+ was down for \d`, p.shown(".obituary:not([open]) summary"), "a closed card shows its harm")
	assert.Empty(t, p.shown("#workloads"))

	p.search("pair")
	assert.Regexp(t, `^Deployment shop/pair was down 1 time, for [\d.]+s in all. It lost 2 pods in 1 disruption.`, p.shown("#workloads"))
	assert.Equal(t, p.texts("h3"), p.texts("#workloads a"))
	assert.Equal(t, "shop/pair", p.shown("#timeline .workload .name"))
	own, onNode, drain := p.box("#timeline .workload .outage"), p.box("#timeline a .outage"), p.box("#timeline a .bar.drain")
	assert.InDelta(t, own.X, onNode.X, 1)
	assert.InDelta(t, drain.X, own.X, 60, "it went down in the drain")
	assert.Greater(t, own.Width, 10.0)
	p.screenshot("workload")
}

func rowsOf(p *page) []string {
	return eval[[]string](p, "[...document.querySelectorAll('#patterns tr')].map(row => [...row.cells].map(c => c.textContent).join(' '))")
}

// The page adds up by itself, and must come to what the terminal does.
func TestTablesReadAsInTheTerminal(t *testing.T) {
	inputs := []string{recorded("harm-rotation"), recorded("harm-jobs-and-bare-pod"), recorded("harm-never-back"),
		recorded("watch-power-loss"), recorded("watch-drift"), save(t, "day.jsonl", busyDay())}
	table := process.Run(t, process.Spec{Path: programs.Nodeobit(t), Args: append([]string{"audit", "-o", "table"}, inputs...)}).Stdout
	var lines []string
	for line := range strings.Lines(table) {
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	rows := rowsOf(open(t, inputs...))
	require.Greater(t, len(rows), 15)
	assert.Subset(t, lines, rows)
}

func TestTablesAndPatternsFollowTheView(t *testing.T) {
	p := open(t, save(t, "day.jsonl", busyDay()))
	require.Regexp(t, "^web 300 ", rowsOf(p)[1])
	p.search("gpu")
	assert.NotRegexp(t, "web|apps|batch", rowsOf(p))
	assert.Regexp(t, "^gpu 233 ", rowsOf(p)[1])
	assert.Empty(t, p.texts(".series"))

	p.click("#reset")
	p.search("drifted")
	track := p.box(".dense .row:last-child .track")
	p.do(chromedp.DragAndDropXY(track.X+track.Width*0.50, track.Y+10, track.X+track.Width*0.55, track.Y+10))
	inView := len(p.texts("h3"))
	assert.Regexp(t, "^web "+strconv.Itoa(inView)+" ", rowsOf(p)[1])
	assert.Contains(t, p.text(".series"), " "+strconv.Itoa(inView)+" of them are in view.")
}
