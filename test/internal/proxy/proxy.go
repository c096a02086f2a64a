// Package proxy is a TCP proxy on loopback that can hang, cut or refuse connections.
package proxy

import (
	"context"
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Proxy forwards connections to one target.
type Proxy struct {
	// Address is the host:port to connect to.
	Address string

	mu       sync.Mutex
	flowing  chan struct{} // closed unless the proxy hangs
	refusing bool
	open     context.Context // ends when the connections made so far are cut
	cut      context.CancelFunc
}

// Start proxies to the target host:port until the test ends.
func Start(t testing.TB, target string) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	p := &Proxy{Address: listener.Addr().String(), flowing: make(chan struct{})}
	close(p.flowing)
	p.open, p.cut = context.WithCancel(context.Background())
	t.Cleanup(func() {
		_ = listener.Close()
		p.Refuse()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client, target)
		}
	}()
	return p
}

// Hang keeps connections open, new ones too, but passes nothing until Resume.
func (p *Proxy) Hang() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.hangs() {
		p.flowing = make(chan struct{})
	}
}

// Cut closes the open connections. New ones work as before.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cut()
	p.open, p.cut = context.WithCancel(context.Background())
}

// Refuse closes the open connections, and every new one until Resume.
func (p *Proxy) Refuse() {
	p.mu.Lock()
	p.refusing = true
	p.mu.Unlock()
	p.Cut()
}

// Resume ends Hang and Refuse. What a hang delayed is delivered.
func (p *Proxy) Resume() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refusing = false
	if p.hangs() {
		close(p.flowing)
	}
}

func (p *Proxy) hangs() bool {
	select {
	case <-p.flowing:
		return false
	default:
		return true
	}
}

func (p *Proxy) serve(client net.Conn, target string) {
	defer func() { _ = client.Close() }()
	p.mu.Lock()
	open, refusing := p.open, p.refusing
	p.mu.Unlock()
	if refusing {
		return
	}
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()
	ctx, done := context.WithCancel(open)
	defer done()
	go func() { p.forward(ctx, server, client); done() }()
	go func() { p.forward(ctx, client, server); done() }()
	<-ctx.Done()
}

func (p *Proxy) forward(ctx context.Context, to, from net.Conn) {
	buffer := make([]byte, 32<<10)
	for {
		n, readErr := from.Read(buffer)
		p.mu.Lock()
		flowing := p.flowing
		p.mu.Unlock()
		select {
		case <-flowing:
		case <-ctx.Done():
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil || readErr != nil {
			return
		}
	}
}
