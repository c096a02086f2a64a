package webhook

import (
	"context"
	"crypto/tls"
	"net"
	"sync/atomic"
	"time"
)

// mostQueued is how many connections can wait in our queue. Further ones wait in the kernel.
const mostQueued = 2048

// Listen serves TLS, and computes one handshake at a time.
//
// The API server speaks HTTP/1.1 to a webhook and keeps 25 idle connections, so each further call of a burst opens a new one.
// A handshake costs far more than an answer. Hundreds at once would starve the watches and slow the answers, which
// brings yet more of them. A call does not wait for its handshake if another connection comes free.
//
// Under overload there are tens of thousands. So while handshakes wait, a new connection gets no goroutine and no buffers. It
// waits in a queue, and is closed if its call times out there.
func (s *Server) Listen(inner net.Listener) net.Listener {
	config := s.tlsConfig()
	config.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		hello.Conn.(*turnConn).takeTurn()
		return nil, nil // the usual one
	}
	l := turnListener{Listener: inner, turn: make(chan struct{}, 1), queue: make(chan queuedConn, mostQueued), failures: make(chan error)}
	l.open, l.stop = context.WithCancel(context.Background())
	go l.fill()
	return tls.NewListener(l, config)
}

type turnListener struct {
	net.Listener
	turn     chan struct{}
	queue    chan queuedConn
	failures chan error
	// open ends when the listener is closed.
	open context.Context
	stop context.CancelFunc
}

type queuedConn struct {
	net.Conn
	since time.Time
}

func (l turnListener) Close() error {
	l.stop()
	return l.Listener.Close()
}

// fill returns once the listener is closed, and closes what still waits.
func (l turnListener) fill() {
	for l.open.Err() == nil {
		conn, err := l.Listener.Accept()
		if err != nil {
			select {
			case l.failures <- err:
			case <-l.open.Done():
			}
			continue
		}
		select {
		case l.queue <- queuedConn{conn, time.Now()}:
		case <-l.open.Done():
			_ = conn.Close()
		}
	}
	close(l.queue)
	for conn := range l.queue {
		_ = conn.Close()
	}
}

func (l turnListener) Accept() (net.Conn, error) {
	for {
		l.turn <- struct{}{} // behind the handshakes that wait already
		<-l.turn
		select {
		case err := <-l.failures:
			return nil, err
		case conn, isOpen := <-l.queue:
			if !isOpen {
				return nil, net.ErrClosed
			}
			if l.open.Err() == nil && time.Since(conn.since) < callTimeout*time.Second {
				return &turnConn{Conn: conn.Conn, turn: l.turn}, nil
			}
			_ = conn.Close()
		}
	}
}

// turnConn has its turn from the client's whole hello until our reply. It waits for no peer meanwhile, so a slow one delays nobody.
type turnConn struct {
	net.Conn
	turn    chan struct{}
	hasTurn atomic.Bool
}

func (c *turnConn) takeTurn() {
	c.turn <- struct{}{}
	c.hasTurn.Store(true)
}

func (c *turnConn) endTurn() {
	if c.hasTurn.Swap(false) {
		<-c.turn
	}
}

func (c *turnConn) Write(p []byte) (int, error) {
	c.endTurn()
	return c.Conn.Write(p)
}

func (c *turnConn) Close() error {
	c.endTurn()
	return c.Conn.Close()
}
