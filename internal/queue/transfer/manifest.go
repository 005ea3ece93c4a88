package transfer

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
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

// manifest lists what a job is to get, or what it has changed.
type manifest struct {
	cas.Manifest
	strays
}

// storedManifest is a manifest as it is in the store.
type storedManifest struct {
	Files []storedFile `json:"files,omitempty"`
	Dirs  []queue.Text `json:"dirs,omitempty"`
	// Modes are those of Dirs, in the same order.
	Modes   []fs.FileMode   `json:"modes,omitempty"`
	Links   [][2]queue.Text `json:"links,omitempty"`
	Removed []queue.Text    `json:"removed,omitempty"`
	strays
}

type storedFile struct {
	Path queue.Text  `json:"path"`
	Mode fs.FileMode `json:"mode"`
	// Modified is in Unix nanoseconds. Programs such as make compare it.
	Modified int64  `json:"modified"`
	Hash     string `json:"hash"`
	Size     int64  `json:"size"`
}

func encodeManifest(m manifest) ([]byte, error) {
	stored := storedManifest{Files: make([]storedFile, len(m.Files)), Dirs: convert[queue.Text](m.Dirs)}
	for i, f := range m.Files {
		stored.Files[i] = storedFile{queue.Text(f.Path), f.Mode, f.Modified, f.Digest.String(), f.Size}
	}
	for _, dir := range m.Dirs {
		if mode, known := m.Modes[dir]; known {
			stored.Modes = append(stored.Modes, mode)
		}
	}
	for _, link := range slices.Sorted(maps.Keys(m.Links)) {
		stored.Links = append(stored.Links, [2]queue.Text{queue.Text(link), queue.Text(m.Links[link])})
	}
	stored.Removed, stored.strays = convert[queue.Text](m.Removed), m.strays
	data, err := json.Marshal(stored)
	if len(data) > mostManifestSize {
		return nil, errLongManifest
	}
	return data, err
}

func decodeManifest(data []byte) (m manifest, err error) {
	var stored storedManifest
	if err := json.Unmarshal(data, &stored); err != nil {
		return m, err
	}
	files := make([]tree.File, len(stored.Files))
	for i, f := range stored.Files {
		files[i] = tree.File{Path: string(f.Path), Mode: f.Mode, Stamp: tree.Stamp{Size: f.Size, Modified: f.Modified}}
		m.Files = append(m.Files, tree.Entry{File: files[i], Digest: tree.ParseDigest(f.Hash)})
	}
	m.Dirs, m.Removed, m.strays = convert[string](stored.Dirs), convert[string](stored.Removed), stored.strays
	m.Modes, m.Links = map[string]fs.FileMode{}, map[string]string{}
	for i := range min(len(m.Dirs), len(stored.Modes)) {
		m.Modes[m.Dirs[i]] = stored.Modes[i].Perm()
	}
	for _, link := range stored.Links {
		m.Links[string(link[0])] = string(link[1])
	}
	others := slices.AppendSeq(slices.Clone(m.Dirs), maps.Keys(m.Links))
	return m, cmp.Or(checkTree(files, others), checkTree(nil, m.Removed))
}

func convert[To, From ~string](texts []From) (converted []To) {
	for _, text := range texts {
		converted = append(converted, To(text))
	}
	return converted
}

func (p peer) fetchManifest(ctx context.Context, content queue.Content) (manifest, error) {
	if content.Size > mostManifestSize {
		return manifest{}, errLongManifest
	}
	var data bytes.Buffer
	if err := p.fetch(ctx, &data, content); err != nil {
		return manifest{}, err
	}
	return decodeManifest(data.Bytes())
}

// checkTree refuses a tree that is past the limits, or has a path that is not clean and local.
func checkTree(files []tree.File, others []string) error {
	if len(files)+len(others) > mostFiles {
		return errors.New("they are more than the limit of 100,000 files")
	}
	paths, total := slices.Clone(others), int64(0)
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

// checkDeclared refuses a worker's manifest unless all of it is among the job's outputs, or a directory above one.
func checkDeclared(m manifest, outputs []string) error {
	declared, above := tree.New("", outputs), map[string]bool{}
	// A directory comes after all that is in it.
	dirs := slices.Sorted(slices.Values(m.Dirs))
	slices.Reverse(dirs)
	replaced := m.Replaces()
	for i, name := range append(replaced, dirs...) {
		isAllowed := declared.Contains(name) || i >= len(replaced) && above[name]
		if !isAllowed || isProtected(name, outputs) {
			return fmt.Errorf("%s is not among them", name)
		}
		above[path.Dir(name)] = true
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
