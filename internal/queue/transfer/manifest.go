package transfer

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/queue"
)

// The limits hold for each job, in each direction.
const (
	mostFiles        = 100_000
	mostBytes        = 10 << 30
	mostManifestSize = 64 << 20
)

// manifest lists a tree of files. Its paths are clean, and relative to the tree's root.
type manifest struct {
	Files []entry `json:"files,omitempty"`
	// Dirs are to exist even if no file is in them.
	Dirs []queue.Text `json:"dirs,omitempty"`
}

type entry struct {
	Path queue.Text  `json:"path"`
	Mode fs.FileMode `json:"mode"`
	// Modified is in Unix nanoseconds. Programs such as make compare it.
	Modified int64  `json:"modified"`
	Hash     string `json:"hash"`
	Size     int64  `json:"size"`
}

func (e entry) content() queue.Content { return queue.Content{Hash: e.Hash, Size: e.Size} }

// check is for a manifest from the other end, and for one's own before any file is read.
func (m *manifest) check() error {
	if len(m.Files)+len(m.Dirs) > mostFiles {
		return errors.New("they are more than the limit of 100,000 files")
	}
	var total int64
	for _, file := range m.Files {
		if file.Size < 0 || file.Size > mostBytes-total {
			return errors.New("they are more than the limit of 10 GiB")
		}
		total += file.Size
	}
	for _, name := range m.paths() {
		if !filepath.IsLocal(name) || name != path.Clean(name) {
			return fmt.Errorf("%s leaves the job's directory", name)
		}
	}
	return nil
}

func (m *manifest) paths() (paths []string) {
	for _, file := range m.Files {
		paths = append(paths, string(file.Path))
	}
	for _, dir := range m.Dirs {
		paths = append(paths, string(dir))
	}
	return paths
}

// isHash keeps a hash from naming anything but a file of the cache.
func isHash(text string) bool {
	sum, err := hex.DecodeString(text)
	return err == nil && len(sum) == 32
}

func decodeManifest(data []byte) (m manifest, err error) {
	if err := json.Unmarshal(data, &m); err != nil {
		return m, err
	}
	return m, m.check()
}

func (p peer) fetchManifest(ctx context.Context, content queue.Content) (manifest, error) {
	if content.Size > mostManifestSize {
		return manifest{}, errLongManifest
	}
	var data bytes.Buffer
	if err := p.download(ctx, content).copyTo(&data, content); err != nil {
		return manifest{}, err
	}
	return decodeManifest(data.Bytes())
}

var errLongManifest = errors.New("their list is longer than the limit of 64 MiB")

// listing gathers the files of a tree, to offer them.
type listing struct {
	root *os.Root
	manifest
	stamps map[queue.Text]tree.Stamp
}

func newListing(root *os.Root) *listing {
	return &listing{root: root, stamps: map[queue.Text]tree.Stamp{}}
}

// include adds the files that match, and returns the patterns that match nothing.
func (l *listing) include(patterns []string) (unmatched []string, err error) {
	for _, pattern := range patterns {
		name := tree.Unescape(pattern)
		switch info, err := l.root.Stat(name); {
		case strings.HasPrefix(pattern, "!"), name == ".":
		case isEscape(err):
			return nil, explain(name, err)
		case err == nil && info.IsDir():
			l.Dirs = append(l.Dirs, queue.Text(path.Clean(name)))
		}
	}
	files, unmatched, err := tree.New(l.root.Name(), patterns).Files()
	for _, file := range files {
		name := queue.Text(file.Path)
		if file.Mode&fs.ModeSymlink != 0 {
			return nil, fmt.Errorf("%s is a link that leads nowhere, or where another has led", name)
		}
		if _, listed := l.stamps[name]; !listed {
			l.stamps[name] = file.Stamp
			l.Files = append(l.Files, entry{Path: name, Mode: file.Mode, Modified: file.Modified, Size: file.Size})
		}
	}
	return unmatched, err
}

// offer hashes the files, adds them to the source, and returns their manifest.
func (l *listing) offer(ctx context.Context, to source, known *hashes) (queue.Content, error) {
	if err := l.check(); err != nil {
		return queue.Content{}, err
	}
	for i := range l.Files {
		e := &l.Files[i]
		file := treeFile{l.root, string(e.Path), l.stamps[e.Path]}
		hash, err := known.of(ctx, file)
		if err != nil {
			return queue.Content{}, err
		}
		e.Hash, to[hash] = hash, file
	}
	data, err := json.Marshal(l.manifest)
	if err != nil {
		return queue.Content{}, err
	}
	if len(data) > mostManifestSize {
		return queue.Content{}, errLongManifest
	}
	return to.addBytes(data)
}

// isEscape goes by the text, since this error of os.Root has no exported name.
func isEscape(err error) bool {
	return err != nil && strings.HasSuffix(err.Error(), "path escapes from parent")
}

// explain names the file once, whichever call on it has failed.
func explain(name string, err error) error {
	if errno, found := errors.AsType[syscall.Errno](err); found {
		return fmt.Errorf("%s: %w", name, errno)
	}
	if isEscape(err) {
		return fmt.Errorf("%s leaves the job's directory, through a link", name)
	}
	return fmt.Errorf("%s: %w", name, err)
}
