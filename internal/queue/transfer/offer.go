package transfer

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/files/cas"
	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/queue"
)

// mostInline is the largest content that travels in a job's record, which is
// written again with each batch of the job's output.
const mostInline = 4 << 10

// offered is all that one end lets the other ask for, by hash.
type offered map[string]io.ReaderAt

func (o offered) addBytes(data []byte) queue.Content {
	content := queue.Content{Hash: tree.Digest(sha256.Sum256(data)).String(), Size: int64(len(data))}
	o[content.Hash] = bytes.NewReader(data)
	if len(data) <= mostInline {
		content.Data = data
	}
	return content
}

// addFiles hashes the files, offers them, and returns their manifest.
func (o offered) addFiles(ctx context.Context, l *listing, hasher *tree.Hasher) (queue.Content, error) {
	dir := tree.Confined(l.root)
	files, err := hasher.Hash(ctx, dir, l.files, nil)
	for _, file := range files {
		if file.Digest == (tree.Digest{}) {
			return queue.Content{}, tree.Explain(file.Path, err)
		}
		o[file.Digest.String()] = listedFile{dir, file.File}
	}
	if err != nil {
		return queue.Content{}, err
	}
	data, err := encodeManifest(cas.Manifest{Files: files, Dirs: l.dirs})
	return o.addBytes(data), err
}

func (o offered) read(piece queue.Piece) ([]byte, error) {
	var data []byte
	for _, segment := range piece {
		from, start := o[segment.Hash], len(data)
		if from == nil || segment.Size <= 0 || segment.Size > int64(pieceSize-start) {
			return nil, errors.New("the other end asked for something that was not offered")
		}
		data = append(data, make([]byte, segment.Size)...)
		if n, err := from.ReadAt(data[start:], segment.Offset); int64(n) < segment.Size {
			return nil, err
		}
	}
	return data, nil
}

// listedFile is open only while it is read, since a job may have more files than there are descriptors.
type listedFile struct {
	dir tree.Dir
	tree.File
}

// ReadAt fails if the file is not as it was listed.
func (f listedFile) ReadAt(into []byte, offset int64) (int, error) {
	file, err := f.dir.Open(f.Path)
	if err != nil {
		return 0, tree.Explain(f.Path, err)
	}
	defer file.Close()
	n, err := file.ReadAt(into, offset)
	if info, _ := file.Stat(); info != nil && (info.Size() != f.Size || info.ModTime().UnixNano() != f.Modified) {
		n, err = 0, errors.New("it changed while it was being sent")
	}
	return n, tree.Explain(f.Path, err)
}

// listing gathers the files under a root that are to be offered.
type listing struct {
	root  *os.Root
	files []tree.File
	dirs  []string
}

// include adds what the patterns match, and returns those that match nothing.
func (l *listing) include(patterns []string) (unmatched []string, err error) {
	for _, pattern := range patterns {
		name := tree.Unescape(pattern)
		info, err := l.root.Stat(name)
		switch err = tree.Explain(name, err); {
		case strings.HasPrefix(pattern, "!"), name == ".":
		case errors.Is(err, tree.ErrEscapes):
			return nil, err
		case err == nil && info.IsDir():
			l.dirs = append(l.dirs, path.Clean(name))
		}
	}
	files, unmatched, err := tree.New(l.root.Name(), patterns).Files()
	if i := slices.IndexFunc(files, func(f tree.File) bool { return f.Mode&fs.ModeSymlink != 0 }); i >= 0 {
		return nil, fmt.Errorf("%s is a link that leads nowhere, or where another has led", files[i].Path)
	}
	l.files = append(l.files, files...)
	return unmatched, err
}

// finish must follow the last include. It checks the limits before any file is read.
func (l *listing) finish() error {
	l.files = tree.Sorted(l.files)
	return checkTree(l.files, l.dirs)
}
