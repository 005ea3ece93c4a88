package shared

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"os"
	"path/filepath"

	"github.com/taskq/taskq/internal/files/tree"
)

// directory is a backend on disk. Who may use it is up to its permissions and the umask.
type directory string

func (d directory) get(_ context.Context, name string) (io.ReadCloser, error) {
	return os.Open(filepath.Join(string(d), name))
}

func (d directory) put(ctx context.Context, name string, contents io.Reader, _ int64) error {
	name = filepath.Join(string(d), name)
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := os.Create(name + ".partial-" + rand.Text())
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, _, err = tree.Copy(ctx, file, contents)
	if err := cmp.Or(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), name)
}
