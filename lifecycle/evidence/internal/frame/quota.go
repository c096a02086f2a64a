package frame

import (
	"fmt"
	"io"
)

// A file may unpack to maxUnpacked bytes. Past freeUnpacked it may unpack to maxRatio times its own
// size: logs reach about 50, and only a file made to do harm nears gzip's limit of 1,000.
const (
	maxUnpacked  = 256 << 30
	freeUnpacked = 128 << 20
	maxRatio     = 500
)

var errBomb = fmt.Errorf("it unpacks to more than %d times its size or %d GiB: if that is right, unpack it first",
	maxRatio, maxUnpacked>>30)

// quota holds all that is packed in one file to the limits together.
type quota struct {
	packed *counter
	// inflated is what came out of gzip, and archived what came out of tar or zip. The same bytes can be in both.
	inflated, archived int64
}

// metered adds what is read to the total, and fails past the limits.
func (q *quota) metered(content io.Reader, total *int64) io.Reader {
	return &meter{content, q.packed, total}
}

type meter struct {
	io.Reader
	packed *counter
	total  *int64
}

func (m *meter) Read(p []byte) (int, error) {
	if *m.total > maxUnpacked || *m.total > freeUnpacked && *m.total > maxRatio*m.packed.n {
		return 0, errBomb
	}
	n, err := m.Reader.Read(p)
	*m.total += int64(n)
	return n, err
}

// counter counts what is read. Its first error stays, so that peeking cannot use it up.
type counter struct {
	io.Reader
	n   int64
	err error
}

func (c *counter) Read(p []byte) (n int, err error) {
	if c.err == nil {
		n, c.err = c.Reader.Read(p)
	}
	c.n += int64(n)
	return n, c.err
}
