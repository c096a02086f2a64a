package webhook

import (
	"crypto/tls"
	"errors"
	"net"
	"sync/atomic"
	"time"
)

// mostQueued connections wait here, and further ones in the kernel.
const mostQueued = 2048

// Listen serves TLS, and computes one handshake at a time.
//
// The API server speaks HTTP/1.1 to a webhook and keeps 25 idle connections, so each further call of a burst opens a new one.
// A handshake costs far more than an answer. Hundreds at once would starve the watches and slow the answers, which
// brings yet more of them. A call does not wait for its handshake if another connection comes free.
//
// Under overload there are tens of thousands. So a connection waits for its turn before it gets a goroutine and buffers, and
// is closed if its call has timed out by then.
func (s *Server) Listen(inner net.Listener) net.Listener {
	config := s.tlsConfig()
	config.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		hello.Conn.(*turnConn).takeTurn()
		return nil, nil // the usual one
	}
	l := turnListener{inner, make(chan struct{}, 1), make(chan queuedConn, mostQueued), make(chan error)}
	go l.fill()
	return tls.NewListener(l, config)
}

type turnListener struct {
	net.Listener
	turn     chan struct{}
	queue    chan queuedConn
	failures chan error
}

type queuedConn struct {
	net.Conn
	since time.Time
}

// fill returns once the listener is closed.
func (l turnListener) fill() {
	defer close(l.queue)
	for {
		switch conn, err := l.Listener.Accept(); {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			l.failures <- err
		default:
			l.queue <- queuedConn{conn, time.Now()}
		}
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
			if time.Since(conn.since) < callTimeout*time.Second {
				return &turnConn{Conn: conn.Conn, turn: l.turn}, nil
			}
			_ = conn.Close() // nobody waits for it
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
