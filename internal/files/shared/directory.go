package shared

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// directory is a backend on disk. Who may use it is up to its permissions and the umask. Each
// request has a goroutine, which is left behind if a network file system never answers.
type directory struct {
	path     string
	patience time.Duration
	// mustExist is set for a reader, to whom a mistyped path would look like an empty cache.
	mustExist bool
}

func (d *directory) get(ctx context.Context, name string) (io.ReadCloser, error) {
	ctx, w := newWatchdog(ctx, d.patience)
	contents, into := io.Pipe()
	context.AfterFunc(ctx, func() { into.CloseWithError(context.Cause(ctx)) })
	opened := make(chan error, 1)
	go func() {
		file, err := d.open(name)
		if opened <- err; err == nil {
			defer file.Close()
			_, err = io.Copy(into, file)
			into.CloseWithError(err)
		}
	}()
	if err := await(ctx, opened); err != nil {
		w.stop()
		return nil, err
	}
	return w.watch(contents, w.stop), nil
}

func (d *directory) find(ctx context.Context, name string) (io.ReadCloser, error) {
	return d.get(ctx, name)
}

func (d *directory) open(name string) (*os.File, error) {
	file, err := os.Open(filepath.Join(d.path, name))
	if err != nil && d.mustExist {
		if _, err := os.Stat(d.path); errors.Is(err, fs.ErrNotExist) {
			return nil, errors.New("there is no such directory")
		}
	}
	return file, err
}

func (d *directory) put(ctx context.Context, name string, contents io.Reader, size int64) error {
	ctx, w := newWatchdog(ctx, d.patience)
	defer w.stop()
	written := make(chan error, 1)
	go func() {
		written <- writeWhole(filepath.Join(d.path, name), func(file io.Writer) error {
			defer w.allow(size) // A network file system may send all of it only when the file is closed.
			_, err := io.Copy(file, w.watch(contents, nil))
			return err
		})
	}()
	return await(ctx, written)
}

func writeWhole(name string, fill func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := os.Create(name + ".partial-" + rand.Text())
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := cmp.Or(fill(file), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), name)
}

func await(ctx context.Context, result <-chan error) error {
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
