package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/nodeobit/nodeobit/internal/phrase"
)

// listing is the files that the command line names, with those in its folders.
type listing struct {
	files []listedFile
	// size is 0 if it is not known.
	size int64
	// met has every path that a message could name.
	met     []string
	skipped []omission
	// entered has the real path of each folder, so that none is read twice.
	entered map[string]bool
	// hidden and repeated are of the folder on the command line that is being listed.
	hidden   int
	repeated bool
}

type listedFile struct {
	path     string
	inFolder bool
}

func (l *listing) add(paths []string) error {
	l.met, l.entered = append(l.met, paths...), map[string]bool{}
	sized := true
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case path == "-":
			l.files, sized = append(l.files, listedFile{path: path}), false
		case err != nil:
			return err
		case !info.IsDir():
			l.files, l.size, sized = append(l.files, listedFile{path: path}), l.size+info.Size(), sized && info.Mode().IsRegular()
		default:
			if err := l.addNamedFolder(path); err != nil {
				return err
			}
		}
	}
	if !sized {
		l.size = 0
	}
	return nil
}

func (l *listing) addNamedFolder(folder string) error {
	before := len(l.files)
	l.hidden, l.repeated = 0, false
	l.addFolder(folder, nil)
	if l.hidden > 0 {
		l.skip(folder, fmt.Sprintf("skipped %s: to read a hidden file or folder, name it", phrase.Count(l.hidden, "hidden name")))
	}
	if len(l.files) == before && (!l.repeated || before == 0) {
		return fmt.Errorf("%s: the folder has no files\n%s", folder, formatsRead)
	}
	return nil
}

// addFolder follows links, of which /var/log/containers is made. above has the real paths of the folders around it.
func (l *listing) addFolder(folder string, above []string) {
	target, err := realPath(folder)
	if err != nil {
		l.cannotRead(folder, err)
		return
	}
	for _, outer := range above {
		if inside, err := filepath.Rel(target, outer); err == nil && filepath.IsLocal(inside) {
			l.skip(folder, "skipped: it links to a folder that it is in")
			return
		}
	}
	if l.entered[target] {
		l.repeated = true
		return
	}
	l.entered[target] = true
	entries, err := os.ReadDir(folder)
	if err != nil {
		l.cannotRead(folder, err)
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			l.hidden++
			continue
		}
		path := filepath.Join(folder, entry.Name())
		l.met = append(l.met, path)
		info, err := os.Stat(path)
		switch {
		case err != nil:
			l.cannotRead(path, err)
		case info.IsDir():
			l.addFolder(path, append(above, target))
		case info.Mode().IsRegular():
			l.files, l.size = append(l.files, listedFile{path, true}), l.size+info.Size()
		default: // it could hang the command
			l.skip(path, "skipped: it is a pipe, a socket or a device; to read it, name it")
		}
	}
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

func (l *listing) skip(path, what string) {
	l.skipped = append(l.skipped, omission{sentence: path + ": " + what})
}

func (l *listing) cannotRead(path string, err error) {
	l.skipped = append(l.skipped, unreadable(path, err))
}

// unreadable leaves out the path in the error, which could be a link's target.
func unreadable(path string, err error) omission {
	var withPath *fs.PathError
	if errors.As(err, &withPath) {
		err = withPath.Err
	}
	return omission{sentence: fmt.Sprintf("%s: skipped: it cannot be read: %v", path, err), lost: true}
}
