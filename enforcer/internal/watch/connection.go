package watch

import (
	"bufio"
	"context"
	"net"
	"net/http"
	"time"

	"k8s.io/client-go/rest"
)

const (
	// readEvery lets the changes of a busy watch share a read. Waking up for each costs more than decoding it.
	readEvery = 10 * time.Millisecond
	// A read of half of readSize or more is a list's or a backlog's, and the next one follows at once.
	readSize = 32 << 10
	// dialTime is client-go's own.
	dialTime = 30 * time.Second
)

// httpClientFor gives each watch a connection of its own. Over HTTP/2 they would share one with our requests, and take
// its lock to acknowledge every pod.
func httpClientFor(config *rest.Config) (*http.Client, error) {
	config = rest.CopyConfig(config)
	config.NextProtos = []string{"http/1.1"}
	dialer := net.Dialer{Timeout: dialTime, KeepAlive: dialTime}
	config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return bufferedConn{conn, bufio.NewReaderSize(&pacedReader{conn: conn}, readSize)}, nil
	}
	return rest.HTTPClientFor(config)
}

type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

type pacedReader struct {
	conn net.Conn
	next time.Time
}

func (r *pacedReader) Read(p []byte) (int, error) {
	time.Sleep(time.Until(r.next))
	n, err := r.conn.Read(p)
	if n < len(p)/2 {
		r.next = time.Now().Add(readEvery)
	}
	return n, err
}
