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
	root = filepath.Clean(root)
	return fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(root, name)
		switch {
		case err != nil:
			return fmt.Errorf("cannot read %s: %w", path, errors.Unwrap(err))
		case name == ".":
			return nil
		// Tools that copy files hide them until they are whole.
		case strings.HasPrefix(entry.Name(), ".") || !strings.HasPrefix(name, prefix):
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		info, err := os.Stat(path)
		if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
			return nil
		} else if err != nil {
			return err
		}
		return visit(localFile(path, info))
	})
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
			if err != nil {
				return nil, errors.Unwrap(err)
			}
			if now, err := file.Stat(); err != nil || !os.SameFile(info, now) {
				return nil, errors.Join(ErrRotated, file.Close())
			}
			return file, nil
		},
	}
}

// ErrRotated means that a file's name now belongs to another file. The next listing has both.
var ErrRotated = errors.New("it has been rotated")
