package frame

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
)

const (
	maxArchived = 100_000
	// maxArchives allows for a bundle that has an archive from each node, and was zipped for a ticket.
	maxArchives = 3
	// A zip file is read from its end, so one that comes as a stream must fit in memory.
	maxStreamedZip = 256 << 20
)

var (
	errManyFiles = fmt.Errorf("it has more than %d files: unpack it, and name the folders that matter", maxArchived)
	errLargeZip  = skip.Lost(fmt.Sprintf("a zip file of more than %d MiB in a pipe or in another archive: save it as a file of its own",
		maxStreamedZip>>20))
	errDeepArchive = skip.Lost(fmt.Sprintf("an archive inside %d others", maxArchives))
	errBrokenZip   = skip.Lost("a zip file that is cut off or broken")
	errBrokenTar   = skip.Lost("the rest of a tar archive that is cut off or broken")
	errLockedZip   = skip.Lost("a file that is encrypted, or packed in another way than by deflate: unpack it first")
	errNoFile      = errors.New("it is a link or a device")
)

// Part is a file, or one of the files in an archive.
type Part struct {
	// Path is its place in the archive, and empty for the file itself.
	Path string
	// Text is nil if there is a Fault.
	Text  io.Reader
	Fault error
}

// SizedFile is content that can be read at any place, which spares a zip file a copy in memory.
type SizedFile interface {
	io.ReaderAt
	Size() int64
}

// unpacking is the state of reading one file, with all that is in it.
type unpacking struct {
	quota
	files int
	read  func(Part) error
}

// Unpack calls read for the content or, if that is a tar or zip archive, for each file in it. Nothing is written to disk.
// It fails if read does, or past a limit.
func Unpack(content io.Reader, read func(Part) error) error {
	u := &unpacking{quota: quota{packed: &counter{Reader: content}}, read: read}
	raw := bufio.NewReaderSize(u.packed, readSize)
	if file, ok := content.(SizedFile); ok && isZip(raw) {
		u.packed.n = file.Size()
		return u.readZip("", file, 1)
	}
	return u.open("", raw, 0)
}

func (u *unpacking) open(name string, content io.Reader, depth int) error {
	raw, err := u.gunzip(bufio.NewReaderSize(content, readSize))
	switch {
	case err != nil:
		return u.read(Part{Path: name, Fault: err})
	case !isTar(raw) && !isZip(raw):
		text, err := decode(raw)
		return u.read(Part{name, text, err})
	case depth == maxArchives:
		return u.read(Part{Path: name, Fault: errDeepArchive})
	case isTar(raw):
		return u.readTar(name, raw, depth+1)
	}
	whole, err := io.ReadAll(io.LimitReader(raw, maxStreamedZip+1))
	switch {
	case err != nil && !errors.Is(err, io.ErrUnexpectedEOF):
		return err
	case len(whole) > maxStreamedZip:
		return u.read(Part{Path: name, Fault: errLargeZip})
	}
	return u.readZip(name, bytes.NewReader(whole), depth+1)
}

func isZip(r *bufio.Reader) bool {
	magic, _ := r.Peek(4)
	return string(magic) == "PK\x03\x04"
}

func isTar(r *bufio.Reader) bool {
	const magicAt = 257
	head, _ := r.Peek(magicAt + len("ustar\x00"))
	return bytes.HasSuffix(head, []byte("ustar\x00")) || bytes.HasSuffix(head, []byte("ustar ")) && bytes.IndexByte(head, 0) >= 0
}

func (u *unpacking) readTar(name string, raw *bufio.Reader, depth int) error {
	archive := tar.NewReader(raw)
	for {
		header, err := archive.Next()
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) { // a path is only a name here
			return u.endTar(name, raw, err)
		}
		if u.files++; u.files > maxArchived {
			return errManyFiles
		}
		switch inside := placeIn(name, header.Name); {
		case header.Typeflag == tar.TypeDir, header.Typeflag == tar.TypeXGlobalHeader:
			err = nil
		case header.Typeflag == tar.TypeLink, !header.FileInfo().Mode().IsRegular():
			err = u.read(Part{Path: inside, Fault: errNoFile})
		default:
			err = u.open(inside, u.metered(archive, &u.archived), depth)
		}
		if err != nil {
			return err
		}
	}
}

// endTar reads on past the end, so that gzip checks its sum.
func (u *unpacking) endTar(name string, raw *bufio.Reader, err error) error {
	if errors.Is(err, io.EOF) {
		skipNULs(raw)
		_, err = raw.Peek(1)
	}
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case err == nil, errors.Is(err, errAfterArchive):
		return u.read(Part{Path: name, Fault: errAfterArchive})
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, tar.ErrHeader):
		return u.read(Part{Path: name, Fault: errBrokenTar})
	}
	return err
}

func (u *unpacking) readZip(name string, file SizedFile, depth int) error {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return u.read(Part{Path: name, Fault: errBrokenZip})
	}
	if u.files += len(archive.File); u.files > maxArchived {
		return errManyFiles
	}
	for _, member := range archive.File {
		if err := u.readZipped(placeIn(name, member.Name), member, depth); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacking) readZipped(name string, member *zip.File, depth int) error {
	const encrypted = 1
	switch {
	case member.Mode().IsDir():
		return nil
	case !member.Mode().IsRegular():
		return u.read(Part{Path: name, Fault: errNoFile})
	}
	content, err := member.Open()
	switch {
	case errors.Is(err, zip.ErrAlgorithm), member.Flags&encrypted != 0:
		return u.read(Part{Path: name, Fault: errLockedZip})
	case err != nil:
		return u.read(Part{Path: name, Fault: errBrokenZip})
	}
	defer content.Close()
	return u.open(name, u.metered(content, &u.archived), depth)
}

// placeIn keeps a member's name inside its archive's, and of a length that a message can have.
func placeIn(archive, member string) string {
	const longest = 1024
	inside := path.Clean("/" + member[max(0, len(member)-longest):])[1:]
	if inside == "" {
		inside = "unnamed"
	}
	return path.Join(archive, inside)
}
