package frame

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
)

const (
	// A gzip file may unpack to maxUnpacked bytes. Past freeUnpacked it may unpack to maxRatio times its own
	// size: logs reach about 50, and only a file made to do harm nears gzip's limit of 1,000.
	maxUnpacked  = 256 << 30
	freeUnpacked = 128 << 20
	maxRatio     = 500
	// CloudWatch's exports to S3 can be packed twice.
	maxPackings = 2
	sniffed     = 512
	readSize    = 64 << 10
)

var (
	errBomb = fmt.Errorf("it unpacks to more than %d times its size or %d GiB: if that is right, unpack it first",
		maxRatio, maxUnpacked>>30)
	errBinary = errors.New("it is not text: unpack any archive but gzip, export a journal with `journalctl -o json`, " +
		"and save text as UTF-8")
	errArchiveHeader = skip.Lost("its gzip header is cut off or broken")
	errCutArchive    = skip.Lost("the end of a gzip file that is cut off")
	errAfterArchive  = skip.Lost("what follows the end of a gzip file: save it as a file of its own")

	// A crash or a rotation leaves a long run of NULs in a log. Short runs, or other control codes too, are a binary format's.
	binary = regexp.MustCompile(`(?s)[^\x00]\x00{1,15}[^\x00].*[\x00-\x08]|[\x01-\x08].*\x00`)
)

// Text undoes gzip, and the encoding that a byte-order mark names.
func Text(content io.Reader) (io.Reader, error) {
	packed := &counter{Reader: content}
	raw := bufio.NewReaderSize(packed, readSize)
	for range maxPackings {
		if !isGzip(raw) {
			break
		}
		unzipped, err := gzip.NewReader(raw)
		if err != nil {
			return nil, errArchiveHeader
		}
		unzipped.Multistream(false)
		raw = bufio.NewReaderSize(&unpacker{member: unzipped, source: raw, packed: packed}, readSize)
	}
	text := bufio.NewReader(transform.NewReader(raw, unicode.BOMOverride(transform.Nop)))
	skipNULs(text) // copytruncate leaves as many as the log had bytes
	if head, _ := text.Peek(sniffed); binary.Match(head) {
		return nil, errBinary
	}
	return text, nil
}

func isGzip(r *bufio.Reader) bool {
	magic, _ := r.Peek(2)
	return string(magic) == "\x1f\x8b"
}

func skipNULs(r *bufio.Reader) {
	for {
		head, _ := r.Peek(r.Size())
		nuls := len(head) - len(bytes.TrimLeft(head, "\x00"))
		if nuls == 0 {
			return
		}
		_, _ = r.Discard(nuls) // they are in the buffer
	}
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

// unpacker reads the members of a gzip file. As gzip does, it passes over the zeros that pad one to a block.
type unpacker struct {
	member   *gzip.Reader
	source   *bufio.Reader
	packed   *counter
	unpacked int64
	err      error
}

func (u *unpacker) Read(p []byte) (n int, err error) {
	if u.unpacked > maxUnpacked || u.unpacked > freeUnpacked && u.unpacked > maxRatio*u.packed.n {
		return 0, errBomb
	}
	for n == 0 && u.err == nil && len(p) > 0 {
		n, u.err = u.member.Read(p)
		if errors.Is(u.err, io.EOF) {
			u.err = u.nextMember()
		}
	}
	u.unpacked += int64(n)
	return n, u.err
}

func (u *unpacker) nextMember() error {
	skipNULs(u.source)
	if _, err := u.source.Peek(1); err != nil {
		return err
	}
	if !isGzip(u.source) {
		return errAfterArchive
	}
	err := u.member.Reset(u.source)
	u.member.Multistream(false)
	return err
}
