//go:build unix

package report

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/term"
)

func TestColourOnlyOnATerminal(t *testing.T) {
	t.Setenv("NO_COLOR", "")
	t.Setenv("TERM", "xterm")
	file, err := os.Create(filepath.Join(t.TempDir(), "report"))
	require.NoError(t, err)
	defer file.Close()
	assert.False(t, newPage(file).colour)
	assert.False(t, newPage(&strings.Builder{}).colour)

	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil || !term.IsTerminal(int(terminal.Fd())) {
		t.Skip("no pseudo-terminal here")
	}
	defer terminal.Close()
	assert.True(t, newPage(terminal).colour)
	t.Setenv("TERM", "dumb")
	assert.False(t, newPage(terminal).colour)
	t.Setenv("TERM", "xterm")
	t.Setenv("NO_COLOR", "1")
	assert.False(t, newPage(terminal).colour)
}

func TestColourChangesNoLayout(t *testing.T) {
	o := blocked("web", time.Hour)
	draw := func(colour bool) string {
		var out strings.Builder
		p := newPage(&out)
		p.colour = colour
		p.obituary(&o, o.AsOf)
		p.summary(many(5))
		require.NoError(t, p.Flush())
		return out.String()
	}
	assert.Contains(t, draw(true), "\x1b[33m")
	assert.Equal(t, draw(false), regexp.MustCompile("\x1b\\[\\d+m").ReplaceAllString(draw(true), ""))
}
