package cas

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/taskq/taskq/internal/files/tree"
)

// creator makes files below a root. It keeps the latest file's directory open and makes its own
// system calls there: through an os.Root, each file would take seven of them instead of five.
type creator struct {
	root *os.Root
	dir  *os.File
	path string // of dir
	// keptMode is one that a new file in dir is known to get as it is asked for, whatever the umask.
	keptMode fs.FileMode
}

// create makes a new file with f's path, permissions and time.
func (c *creator) create(f tree.File, fill func(*os.File) error) error {
	if err := c.enter(path.Dir(f.Path)); err != nil {
		return err
	}
	name, mode := path.Base(f.Path), f.Mode.Perm()
	file, err := c.open(name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, mode) // O_EXCL follows no link.
	if err != nil {
		return err
	}
	if mode&0o111 != 0 {
		_ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX) // If this fails, awaitWriters returns at once.
		defer c.awaitWriters(name)
	}
	if err := errors.Join(fill(file), c.setMode(file, mode), file.Close()); err != nil {
		return err
	}
	at := unix.NsecToTimespec(f.Modified)
	return unix.UtimesNanoAt(int(c.dir.Fd()), name, []unix.Timespec{at, at}, unix.AT_SYMLINK_NOFOLLOW)
}

func (c *creator) open(name string, flags int, mode fs.FileMode) (*os.File, error) {
	for {
		fd, err := unix.Openat(int(c.dir.Fd()), name, flags|unix.O_CLOEXEC, uint32(mode))
		if err == nil {
			return os.NewFile(uintptr(fd), name), nil
		} else if !errors.Is(err, unix.EINTR) {
			return nil, err
		}
	}
}

func (c *creator) setMode(file *os.File, mode fs.FileMode) error {
	if mode == c.keptMode {
		return nil
	}
	if info, err := file.Stat(); err == nil && info.Mode().Perm() == mode {
		c.keptMode = mode
		return nil
	}
	return file.Chmod(mode)
}

func (c *creator) enter(dir string) (err error) {
	if c.dir != nil && c.path == dir {
		return nil
	}
	c.close()
	if err := c.root.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	c.path, c.keptMode = dir, 0
	c.dir, err = c.root.Open(dir)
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
func (c *creator) awaitWriters(name string) {
	if file, err := c.open(name, unix.O_RDONLY|unix.O_NOFOLLOW, 0); err == nil {
		_ = syscall.Flock(int(file.Fd()), syscall.LOCK_SH)
		file.Close()
	}
}
