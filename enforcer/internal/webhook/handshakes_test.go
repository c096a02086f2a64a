package webhook

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

// mute never passes on what follows the client's hello.
type mute struct {
	net.Conn
	spoke bool
}

func (m *mute) Write(p []byte) (int, error) {
	if m.spoke {
		return len(p), nil
	}
	m.spoke = true
	return m.Conn.Write(p)
}

func TestNoClientKeepsTheTurnOfAHandshake(t *testing.T) {
	var s Server
	inner, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	listener := s.Listen(inner)
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				_, _ = io.WriteString(conn, "hello") // the failures are the client's to see
			}()
		}
	}()
	certificate, key, err := selfSigned("127.0.0.1")
	require.NoError(t, err)
	config := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "127.0.0.1"}
	config.RootCAs.AppendCertsFromPEM(certificate)
	dial := func() net.Conn {
		conn, err := net.Dial("tcp", inner.Addr().String())
		require.NoError(t, err)
		t.Cleanup(func() { conn.Close() })
		return conn
	}

	require.Error(t, tls.Client(dial(), config).Handshake(), "there is no certificate yet")
	pair, err := tls.X509KeyPair(certificate, key)
	require.NoError(t, err)
	s.certificate.Store(&pair)
	_, err = dial().Write([]byte{22, 3, 1}) // the start of a hello
	require.NoError(t, err)
	require.NoError(t, tls.Client(&mute{Conn: dial()}, config).Handshake())

	var clients errgroup.Group
	for range 50 {
		conn := tls.Client(dial(), config)
		clients.Go(func() error {
			text, err := io.ReadAll(conn)
			assert.Equal(t, "hello", string(text))
			return err
		})
	}
	require.NoError(t, clients.Wait())
}

// pipes accepts the connections that are put in it.
type pipes struct {
	net.Listener
	conns chan net.Conn
}

func (p pipes) Accept() (net.Conn, error) {
	if conn, isOpen := <-p.conns; isOpen {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) Close() error {
	close(p.conns)
	return nil
}

func (p pipes) dial() net.Conn {
	client, server := net.Pipe()
	p.conns <- server
	return client
}

func TestAHandshakeWaitsForTheOneBefore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inner := pipes{conns: make(chan net.Conn)}
		listener := new(Server).Listen(inner)
		defer listener.Close()
		accept := func() (client net.Conn, server *tls.Conn) {
			client = inner.dial()
			conn, err := listener.Accept()
			require.NoError(t, err)
			return client, conn.(*tls.Conn)
		}
		_, first := accept()
		client, second := accept()
		first.NetConn().(*turnConn).takeTurn()
		answered := make(chan error, 1)
		go func() { _ = second.Handshake() }() // it has no certificate, and says so
		go func() { answered <- tls.Client(client, &tls.Config{ServerName: "nodeobit"}).Handshake() }()
		synctest.Wait()
		require.Empty(t, answered)
		require.NoError(t, first.Close())
		assert.ErrorContains(t, <-answered, "remote error")
	})
}

func TestAConnectionIsServedOnlyInItsTurnAndWhileItsCallLasts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inner := pipes{conns: make(chan net.Conn)}
		listener := new(Server).Listen(inner)
		inner.dial()
		slow, err := listener.Accept()
		require.NoError(t, err)
		slow.(*tls.Conn).NetConn().(*turnConn).takeTurn()
		accepted := make(chan net.Conn, 3)
		go func() {
			defer close(accepted)
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				accepted <- conn
			}
		}()

		late := inner.dial()
		time.Sleep(time.Second)
		inner.dial()
		time.Sleep(time.Second + time.Millisecond)
		require.Empty(t, accepted)
		require.NoError(t, slow.Close())
		synctest.Wait()
		assert.Len(t, accepted, 1)
		_, err = late.Read(make([]byte, 1))
		require.ErrorIs(t, err, io.EOF)

		(<-accepted).(*tls.Conn).NetConn().(*turnConn).takeTurn()
		inner.dial() // for the call of Accept that is past the turn
		last := <-accepted
		unserved := inner.dial()
		require.NoError(t, listener.Close())
		_, err = unserved.Read(make([]byte, 1))
		require.ErrorIs(t, err, io.EOF)
		<-last.(*tls.Conn).NetConn().(*turnConn).turn
		_, isOpen := <-accepted
		assert.False(t, isOpen, "the listener has ended")
	})
}
