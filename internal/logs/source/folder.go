package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// A folder is a folder with all below it or, if there is none of that name, the beginning of some files' paths.
type folder string

func (f folder) String() string { return string(f) }
func (folder) Close() error     { return nil }

func (f folder) Each(_ context.Context, visit func(File) error) error {
	root, prefix := string(f), ""
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		root, prefix = filepath.Split(root)
	}
	w := walk{visit: visit, seen: map[string]bool{}}
	if err := w.folder(filepath.Clean(root), prefix); err != nil {
		return err
	}
	return w.unreadable
}

// A walk follows links, which fs.WalkDir does not.
type walk struct {
	visit func(File) error
	// seen holds the real path of each folder.
	seen map[string]bool
	// unreadable is about the first entry that could not be read. It holds up no other.
	unreadable error
}

func (w *walk) folder(dir, prefix string) error {
	target, _ := filepath.EvalSymlinks(dir) // ReadDir reports any error
	if w.seen[target] {
		return nil
	}
	w.seen[target] = true
	entries, err := os.ReadDir(dir)
	w.note(dir, err)
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		// Tools that copy files hide them until they are whole.
		if strings.HasPrefix(name, ".") || name == "lost+found" || !strings.HasPrefix(name, prefix) {
			continue
		}
		info, err := os.Stat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist) && entry.Type() != fs.ModeSymlink: // it has just been rotated
			continue
		case err != nil:
			w.note(path, err)
			continue
		case info.IsDir():
			err = w.folder(path, "")
		case info.Mode().IsRegular():
			err = w.visit(localFile(path, info))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) note(path string, err error) {
	if err != nil && w.unreadable == nil {
		w.unreadable = fmt.Errorf("cannot read %s: %w", path, errors.Unwrap(err))
	}
}

// localFile identifies a file by its inode, because rotation renames every old log each night.
func localFile(path string, info fs.FileInfo) File {
	identity := path
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Ino != 0 {
		identity = fmt.Sprint(stat.Ino)
	}
	return File{
		Name:       path,
		Version:    fmt.Sprint(identity, " ", info.Size(), " ", info.ModTime().UnixNano()),
		ModifiedAt: info.ModTime(),
		Open: func(context.Context) (io.ReadCloser, error) {
			file, err := os.Open(path)
			if errors.Is(err, fs.ErrNotExist) {
				return nil, ErrRotated
			} else if err != nil {
				return nil, errors.Unwrap(err)
			}
			if now, err := file.Stat(); err != nil || !os.SameFile(info, now) {
				return nil, errors.Join(ErrRotated, file.Close())
			}
			return file, nil
		},
	}
}

// ErrRotated means that a file no longer has the name that it was listed under. The next listing has its new one.
var ErrRotated = errors.New("it has been rotated")
