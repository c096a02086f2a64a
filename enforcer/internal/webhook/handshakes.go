package webhook

import (
	"crypto/tls"
	"net"
	"sync/atomic"
)

// Listen serves TLS, and computes one handshake at a time.
//
// The API server speaks HTTP/1.1 to a webhook and keeps 25 idle connections, so each further call of a burst opens a new one.
// A handshake costs far more than an answer. Hundreds at once would starve the watches and slow the answers, which
// brings yet more of them. A call does not wait for its handshake if another connection comes free.
func (s *Server) Listen(inner net.Listener) net.Listener {
	config := s.tlsConfig()
	config.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		hello.Conn.(*turnConn).takeTurn()
		return nil, nil // the usual one
	}
	return tls.NewListener(turnListener{inner, make(chan struct{}, 1)}, config)
}

type turnListener struct {
	net.Listener
	turn chan struct{}
}

func (l turnListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &turnConn{Conn: conn, turn: l.turn}, nil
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
