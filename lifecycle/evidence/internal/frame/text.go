package frame

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
)

const (
	// CloudWatch's exports to S3 can be packed twice.
	maxPackings = 2
	sniffed     = 512
	readSize    = 64 << 10
)

var (
	errBinary = errors.New("it is not text: unpack any archive but gzip, tar and zip, export a journal with `journalctl -o json`, " +
		"and save text as UTF-8")
	errArchiveHeader = skip.Lost("its gzip header is cut off or broken")
	errCutArchive    = skip.Lost("the end of an archive or a gzip file that is cut off")
	errAfterArchive  = skip.Lost("what follows the end of an archive or a gzip file: save it as a file of its own")

	// A crash or a rotation leaves a long run of NULs in a log. Short runs, or other control codes too, are a binary format's.
	binary = regexp.MustCompile(`(?s)[^\x00]\x00{1,15}[^\x00].*[\x00-\x08]|[\x01-\x08].*\x00`)
)

func (q *quota) gunzip(raw *bufio.Reader) (*bufio.Reader, error) {
	for range maxPackings {
		if !isGzip(raw) {
			break
		}
		unzipped, err := gzip.NewReader(raw)
		if err != nil {
			return nil, errArchiveHeader
		}
		unzipped.Multistream(false)
		raw = bufio.NewReaderSize(q.metered(&unpacker{member: unzipped, source: raw}, &q.inflated), readSize)
	}
	return raw, nil
}

// decode undoes the encoding that a byte-order mark names.
func decode(raw io.Reader) (io.Reader, error) {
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

// unpacker reads the members of a gzip file. As gzip does, it passes over the zeros that pad one to a block.
type unpacker struct {
	member *gzip.Reader
	source *bufio.Reader
	err    error
}

func (u *unpacker) Read(p []byte) (n int, err error) {
	for n == 0 && u.err == nil && len(p) > 0 {
		n, u.err = u.member.Read(p)
		if errors.Is(u.err, io.EOF) {
			u.err = u.nextMember()
		}
	}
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
