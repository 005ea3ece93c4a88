package compile

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// ReleasedCommit is the release that later versions stay compatible with, and
// are measured beside.
const ReleasedCommit = "54e05a8"

// ErrNoHistory is Released's error in a source archive or a shallow clone.
var ErrNoHistory = errors.New("the repository's history does not reach commit " + ReleasedCommit)

// Released returns the path of the released binary, built as it is shipped.
func Released() (string, error) {
	return fromHistory("shipped", func(source, path string) error {
		return build(source, path, runtime.GOOS, runtime.GOARCH, ReleasedCommit, false)
	})
}

// ReleasedForTests is Released with the go command's own settings. The libraries
// that go test has just compiled then serve it too, which saves over a minute.
func ReleasedForTests() (string, error) {
	return fromHistory("plain", func(source, path string) error {
		if out, err := exec.Command("go", "build", "-C", source, "-buildvcs=false", "-ldflags=-w", "-o", path, module).CombinedOutput(); err != nil {
			return fmt.Errorf("building commit %s: %w\n%s", ReleasedCommit, err, out)
		}
		return nil
	})
}

// fromHistory builds the release on first use, and keeps it in the user's cache under its kind.
func fromHistory(kind string, build func(source, path string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(cache, "taskq-test", ReleasedCommit+"-"+runtime.Version()+"-"+runtime.GOARCH+"-"+kind, "taskq")
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	source, err := os.MkdirTemp(filepath.Dir(path), "source-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(source)
	if exec.Command("git", "cat-file", "-e", ReleasedCommit).Run() != nil {
		return "", ErrNoHistory
	}
	const unpack = `cd "$(git rev-parse --show-toplevel)" && git archive "$1" | tar -x -C "$2"`
	if out, err := exec.Command("sh", "-c", unpack, "sh", ReleasedCommit, source).CombinedOutput(); err != nil {
		return "", fmt.Errorf("unpacking commit %s: %w\n%s", ReleasedCommit, err, out)
	}
	// Built aside and renamed, since the tests of several packages may do this at once.
	built := filepath.Join(source, "taskq")
	if err := build(source, built); err != nil {
		return "", err
	}
	return path, os.Rename(built, path)
}
