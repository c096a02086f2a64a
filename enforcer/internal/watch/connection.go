package watch

import (
	"bufio"
	"context"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
)

const (
	// readEvery lets the changes of a busy watch share a read. Waking up for each costs more than decoding it.
	readEvery = 10 * time.Millisecond
	// readLeasesEvery is longer. In a large cluster renewals arrive all the time, and no verdict needs them sooner.
	readLeasesEvery = 100 * time.Millisecond
	// promptReads follow each request with no pause. A handshake or a page of a list takes fewer.
	promptReads = 16
	// A read of half of readSize or more is a list's or a backlog's, and the next one follows at once.
	readSize = 32 << 10
	// dialTime is client-go's own.
	dialTime = 30 * time.Second
)

// httpClientFor gives each watch a connection of its own. Over HTTP/2 they would share one with our requests, and take
// its lock to acknowledge every pod.
func httpClientFor(config *rest.Config, pause time.Duration, overload *overload) (*http.Client, error) {
	config = rest.CopyConfig(config)
	config.NextProtos = []string{"http/1.1"}
	dialer := net.Dialer{Timeout: dialTime, KeepAlive: dialTime}
	config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		paced := &pacedConn{Conn: conn, pause: pause, overload: overload}
		return bufferedConn{paced, bufio.NewReaderSize(paced, readSize)}, nil
	}
	return rest.HTTPClientFor(config)
}

type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

type pacedConn struct {
	net.Conn
	pause time.Duration
	next  time.Time
	// reads counts those since the last write.
	reads atomic.Int64
	// backlogSince is when the first of a row of reads filled its buffer; zero if the last did not.
	backlogSince time.Time
	overload     *overload
}

func (c *pacedConn) Write(p []byte) (int, error) {
	c.reads.Store(0)
	return c.Conn.Write(p)
}

func (c *pacedConn) Read(p []byte) (int, error) {
	time.Sleep(time.Until(c.next))
	n, err := c.Conn.Read(p)
	now, isLong := time.Now(), c.reads.Add(1) > promptReads
	if isLong && n < len(p)/2 {
		c.next = now.Add(c.pause)
	}
	switch {
	case !isLong || n < len(p):
		c.backlogSince = time.Time{}
	case c.backlogSince.IsZero():
		c.backlogSince = now
	case now.Sub(c.backlogSince) > longBacklog:
		c.overload.note(now)
	}
	return n, err
}
