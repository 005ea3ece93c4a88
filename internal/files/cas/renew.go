package cas

import (
	"crypto/rand"
	"io"
	"os"
	"path/filepath"

	"github.com/taskq/taskq/internal/files/tree"
)

// Renew replaces a regular file with a copy, and so leaves the old one to those who have it open.
func Renew(name string) error {
	info, err := os.Lstat(name)
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	dir, err := os.OpenRoot(filepath.Dir(name))
	if err != nil {
		return err
	}
	defer dir.Close()
	old, err := dir.Open(info.Name())
	if err != nil {
		return err
	}
	defer old.Close()

	copied := tree.File{Path: ".taskq-copy-" + rand.Text(), Mode: info.Mode()}
	copied.Modified = info.ModTime().UnixNano()
	files := &creator{root: dir}
	defer files.close()
	err = files.create(copied, func(to *os.File) error {
		_, err := io.Copy(to, old)
		return err
	})
	if err == nil {
		err = dir.Rename(copied.Path, info.Name())
	}
	if err != nil {
		_ = dir.Remove(copied.Path) // It may never have been made.
	}
	return err
}
