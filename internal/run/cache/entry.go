package cache

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/files/cas"
	"github.com/taskq/taskq/internal/files/tree"
)

// Printed is what a job wrote to its two streams.
type Printed struct {
	Stdout, Stderr string
	// Mixed is set if both went through one pipe, and are in Stdout.
	Mixed bool
}

// entry is what is stored under a key.
type entry struct {
	Tree    cas.Manifest
	Printed Printed
	// Depends stands in place of both for a job with a depfile. It has the lists of files that
	// its runs have read, the latest first. Each leads to another key.
	Depends [][]string
}

var errDamaged = errors.New("its entry is damaged")

// encode uses gob, which keeps paths that are not UTF-8. The checksum also covers the key.
func (e *entry) encode(key tree.Digest) ([]byte, error) {
	data := bytes.NewBuffer(slices.Clone(key[:]))
	err := gob.NewEncoder(data).Encode(e)
	sum := sha256.Sum256(data.Bytes())
	return append(data.Bytes(), sum[:]...), err
}

func decode(key tree.Digest, data []byte) (*entry, error) {
	end := len(data) - sha256.Size
	if end < len(key) || tree.Digest(data) != key || sha256.Sum256(data[:end]) != tree.Digest(data[end:]) {
		return nil, errDamaged
	}
	var e entry
	if gob.NewDecoder(bytes.NewReader(data[len(key):end])).Decode(&e) != nil {
		return nil, errDamaged
	}
	return &e, nil
}

func (e *entry) blobs() (blobs []cas.Blob) {
	seen := map[tree.Digest]bool{}
	for _, file := range e.Tree.Files {
		if !seen[file.Digest] {
			seen[file.Digest], blobs = true, append(blobs, cas.Blob{Digest: file.Digest, Size: file.Size})
		}
	}
	return blobs
}

// checkTree refuses a tree that would write anywhere but in the outputs. links are those that will be in place.
func checkTree(m cas.Manifest, outputs tree.Set, links map[string]string) error {
	for _, name := range slices.Concat(m.Replaces(), m.Dirs) {
		if !filepath.IsLocal(name) || name != path.Clean(name) || !outputs.Contains(name) || isProtected(name) {
			return fmt.Errorf("%s is not among its outputs, or not inside its directory", name)
		}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if _, isLink := links[dir]; isLink {
				return fmt.Errorf("%s lies behind the link %s", name, dir)
			}
		}
	}
	for _, link := range slices.Sorted(maps.Keys(m.Links)) {
		if target := m.Links[link]; path.IsAbs(target) || !filepath.IsLocal(path.Join(path.Dir(link), target)) {
			return fmt.Errorf("%s %w", link, tree.ErrEscapes)
		}
	}
	return nil
}

// isProtected ignores case, as the file system may.
func isProtected(name string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(name), "/"), tree.IsSkipped)
}
