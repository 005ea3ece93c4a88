package cas

import (
	"errors"
	"os"
	"path"
	"syscall"
	"time"

	"github.com/taskq/taskq/internal/files/tree"
)

// creator makes files below a root. It keeps the latest file's directory open, since
// an os.Root opens each element of a path again for every call.
type creator struct {
	root *os.Root
	dir  *os.Root
	path string // of dir
}

// create makes a new file with f's path, permissions and time.
func (c *creator) create(f tree.File, fill func(*os.File) error) error {
	if err := c.enter(path.Dir(f.Path)); err != nil {
		return err
	}
	name := path.Base(f.Path)
	// O_NONBLOCK spares the four calls with which package os would set it and take it back.
	file, err := c.dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return err
	}
	if f.Mode&0o111 != 0 {
		_ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX) // If this fails, awaitWriters returns at once.
		defer awaitWriters(c.dir, name)
	}
	if err := errors.Join(fill(file), file.Chmod(f.Mode.Perm()), file.Close()); err != nil {
		return err
	}
	return c.dir.Chtimes(name, time.Time{}, time.Unix(0, f.Modified))
}

func (c *creator) enter(dir string) (err error) {
	if c.dir != nil && c.path == dir {
		return nil
	}
	c.close()
	if err := c.root.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	c.path = dir
	c.dir, err = c.root.OpenRoot(dir)
	return err
}

func (c *creator) close() {
	if c.dir != nil {
		c.dir.Close()
		c.dir = nil
	}
}

// awaitWriters waits for any child that was forked while a program was open for writing.
// Until its exec the child has the descriptor too, and the system refuses to run the program.
func awaitWriters(root *os.Root, name string) {
	if file, err := root.Open(name); err == nil {
		_ = syscall.Flock(int(file.Fd()), syscall.LOCK_SH)
		file.Close()
	}
}
