package transfer

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/files/cas"
	"github.com/taskq/taskq/internal/files/state"
	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/queue"
)

// The limits hold for each job, in each direction.
const (
	mostFiles        = 100_000
	mostBytes        = 10 << 30
	mostManifestSize = 64 << 20
)

// DefaultCacheSize holds the largest inputs that a job may have.
const DefaultCacheSize = mostBytes

var errLongManifest = errors.New("their list is longer than the limit of 64 MiB")

// storedManifest is a cas.Manifest as it is in the store.
type storedManifest struct {
	Files []storedFile `json:"files,omitempty"`
	Dirs  []queue.Text `json:"dirs,omitempty"`
}

type storedFile struct {
	Path queue.Text  `json:"path"`
	Mode fs.FileMode `json:"mode"`
	// Modified is in Unix nanoseconds. Programs such as make compare it.
	Modified int64  `json:"modified"`
	Hash     string `json:"hash"`
	Size     int64  `json:"size"`
}

func encodeManifest(m cas.Manifest) ([]byte, error) {
	stored := storedManifest{Files: make([]storedFile, len(m.Files)), Dirs: convert[queue.Text](m.Dirs)}
	for i, f := range m.Files {
		stored.Files[i] = storedFile{queue.Text(f.Path), f.Mode, f.Modified, f.Digest.String(), f.Size}
	}
	data, err := json.Marshal(stored)
	if len(data) > mostManifestSize {
		return nil, errLongManifest
	}
	return data, err
}

func decodeManifest(data []byte) (m cas.Manifest, err error) {
	var stored storedManifest
	if err := json.Unmarshal(data, &stored); err != nil {
		return m, err
	}
	files := make([]tree.File, len(stored.Files))
	for i, f := range stored.Files {
		files[i] = tree.File{Path: string(f.Path), Mode: f.Mode, Stamp: tree.Stamp{Size: f.Size, Modified: f.Modified}}
		m.Files = append(m.Files, tree.Entry{File: files[i], Digest: tree.ParseDigest(f.Hash)})
	}
	m.Dirs = convert[string](stored.Dirs)
	return m, checkTree(files, m.Dirs)
}

func convert[To, From ~string](texts []From) (converted []To) {
	for _, text := range texts {
		converted = append(converted, To(text))
	}
	return converted
}

func (p peer) fetchManifest(ctx context.Context, content queue.Content) (cas.Manifest, error) {
	if content.Size > mostManifestSize {
		return cas.Manifest{}, errLongManifest
	}
	var data bytes.Buffer
	if err := p.fetch(ctx, &data, content); err != nil {
		return cas.Manifest{}, err
	}
	return decodeManifest(data.Bytes())
}

// checkTree refuses a tree that is past the limits, or has a path that is not clean and local.
func checkTree(files []tree.File, dirs []string) error {
	if len(files)+len(dirs) > mostFiles {
		return errors.New("they are more than the limit of 100,000 files")
	}
	paths, total := slices.Clone(dirs), int64(0)
	for _, file := range files {
		if file.Size < 0 || file.Size > mostBytes-total {
			return errors.New("they are more than the limit of 10 GiB")
		}
		paths, total = append(paths, file.Path), total+file.Size
	}
	for _, name := range paths {
		if !filepath.IsLocal(name) || name != path.Clean(name) {
			return fmt.Errorf("%s leaves the job's directory", name)
		}
	}
	return nil
}

// checkDeclared refuses a worker's manifest unless all of it is among the job's outputs.
func checkDeclared(m cas.Manifest, outputs []string) error {
	declared, paths := tree.New("", outputs), slices.Clone(m.Dirs)
	for _, file := range m.Files {
		paths = append(paths, file.Path)
	}
	for _, name := range paths {
		if !declared.Contains(name) || isProtected(name, outputs) {
			return fmt.Errorf("%s is not among them", name)
		}
	}
	return nil
}

// isProtected reports whether the path is in a .git or .taskq that no pattern names.
// It ignores case, as the file system may.
func isProtected(name string, patterns []string) bool {
	for part := range strings.SplitSeq(name, "/") {
		names := func(pattern string) bool {
			return pattern[0] != '!' && slices.Contains(strings.Split(pattern, "/"), part)
		}
		special := strings.EqualFold(part, ".git") || strings.EqualFold(part, state.DirName)
		if special && !slices.ContainsFunc(patterns, names) {
			return true
		}
	}
	return false
}
