package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

// metered reports what is read, and stops at an interrupt.
type metered struct {
	ctx context.Context
	io.Reader
	meter *progress
}

func (m metered) Read(p []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.Reader.Read(p)
	m.meter.add(n, time.Now())
	return n, err
}

// progress is one line on a terminal, once reading has taken a second.
type progress struct {
	// mutex is for a read that is still under way when its file is refused.
	mutex       sync.Mutex
	terminal    io.Writer
	done, total int64
	next        time.Time
	shown       bool
}

func newProgress(stderr io.Writer, total int64) *progress {
	p := &progress{total: total, next: time.Now().Add(time.Second)}
	if file, ok := stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.terminal = file
	}
	return p
}

func (p *progress) add(n int, now time.Time) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.done += int64(n)
	if p.terminal == nil || now.Before(p.next) {
		return
	}
	line := fmt.Sprintf("\rnodeobit: read %d MiB", p.done>>20)
	if p.total >= p.done && p.total > 0 {
		line += fmt.Sprintf(" of %d (%d%%)", p.total>>20, 100*p.done/p.total)
	}
	_, _ = io.WriteString(p.terminal, line+"\x1b[K")
	p.next, p.shown = now.Add(200*time.Millisecond), true
}

func (p *progress) clear() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.shown {
		_, _ = io.WriteString(p.terminal, "\r\x1b[K")
		p.shown = false
	}
}
