package cas

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/files/tree"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func blobFor(text string) Blob { return Blob{sha256.Sum256([]byte(text)), int64(len(text))} }

// letters is a source of blobs that each hold one letter. It notes those that are fetched.
type letters struct {
	mu      sync.Mutex
	fetched string
}

func (l *letters) fetch(_ context.Context, blobs ...Blob) io.Reader {
	l.mu.Lock()
	defer l.mu.Unlock()
	before := len(l.fetched)
	for _, blob := range blobs {
		for letter := range strings.SplitSeq("abcd", "") {
			if blob == blobFor(letter) {
				l.fetched += letter
			}
		}
	}
	return strings.NewReader(l.fetched[before:])
}

func (l *letters) read(t *testing.T, s *Store, each string) {
	t.Helper()
	for letter := range strings.SplitSeq(each, "") {
		if data, err := s.Read(t.Context(), blobFor(letter), l.fetch); string(data) != letter {
			t.Errorf("for %s, got %q, %v", letter, data, err)
		}
	}
}

// manifestOf has each file hold the last letter of its path.
func manifestOf(paths ...string) (m Manifest) {
	for _, path := range paths {
		file := tree.File{Path: path, Mode: 0o750, Stamp: tree.Stamp{Size: 1, Modified: 1e18}}
		m.Files = append(m.Files, tree.Entry{File: file, Digest: blobFor(path[len(path)-1:]).Digest})
	}
	return m
}

func newStore(t *testing.T, parent string, blobs int64) *Store {
	s := New(parent, blobs*blockSize)
	t.Cleanup(s.Close)
	return s
}

func newRoot(t *testing.T) *os.Root {
	root, err := os.OpenRoot(t.TempDir())
	must(t, err)
	t.Cleanup(func() { root.Close() })
	return root
}

func TestTheBlobUsedLongestAgoIsDropped(t *testing.T) {
	var source letters
	source.read(t, newStore(t, t.TempDir(), 2), "abacab")
	if source.fetched != "abcb" {
		t.Errorf("fetched %s", source.fetched)
	}
}

func TestCallersAtOnceFetchABlobOnce(t *testing.T) {
	var source letters
	var callers sync.WaitGroup
	s := newStore(t, t.TempDir(), 4)
	for range 8 {
		callers.Go(func() { source.read(t, s, "abcd") })
	}
	callers.Wait()
	if source.fetched != "abcd" {
		t.Errorf("fetched %s", source.fetched)
	}
}

func TestStoresInOneDirectoryStopVerifyingABlob(t *testing.T) {
	var source letters
	parent := t.TempDir()
	one, other := newStore(t, parent, 4), newStore(t, parent, 4)
	for _, s := range []*Store{one, other, one, other, one} {
		source.read(t, s, "a")
	}
	for _, s := range []*Store{one, other} {
		if toVerify, _ := s.claim([]Blob{blobFor("a")}, make(chan struct{})); len(toVerify) > 0 {
			t.Error("a store would read the blob again")
		}
	}
}

func TestADamagedBlobIsAMiss(t *testing.T) {
	var source letters
	s := newStore(t, t.TempDir(), 4)
	source.read(t, s, "ab")
	path := s.dir.pathOf(blobFor("a").Digest)
	must(t, errors.Join(os.WriteFile(path, []byte("x"), 0o600), os.Chtimes(path, time.Time{}, time.Unix(1, 0))))
	source.read(t, s, "ab")
	must(t, os.RemoveAll(s.dir.blobs()))
	source.read(t, s, "b")
	if source.fetched != "abab" {
		t.Errorf("fetched %s", source.fetched)
	}
}

func TestAStoreOnDiskIsTakenOverFromAnEarlierReleaseAndShared(t *testing.T) {
	parent := t.TempDir()
	blobs, left := filepath.Join(parent, "worker-1/files"), filepath.Join(parent, "worker-1/jobs/left")
	must(t, errors.Join(os.MkdirAll(blobs, 0o700), os.MkdirAll(left, 0o700)))
	for letter, holds := range map[string]string{"a": "a", "b": "x"} {
		must(t, os.WriteFile(filepath.Join(blobs, blobFor(letter).Digest.String()), []byte(holds), 0o600))
	}
	var first, second letters
	first.read(t, newStore(t, parent, 4), "ab")
	second.read(t, newStore(t, parent, 4), "ab")
	if _, err := os.Stat(left); err == nil || first.fetched != "b" || second.fetched != "" {
		t.Errorf("they fetched %q and %q, and the old directory gives %v", first.fetched, second.fetched, err)
	}
}

func TestACheckoutIsACopyAndMayExceedTheLimit(t *testing.T) {
	var source letters
	s, root := newStore(t, t.TempDir(), 1), newRoot(t)
	must(t, s.Checkout(t.Context(), root, manifestOf("a", "b", "sub/b"), source.fetch))
	if info, err := root.Stat("sub/b"); err != nil || info.Mode() != 0o750 || info.ModTime().UnixNano() != 1e18 {
		t.Errorf("got %v, %v", info, err)
	}
	must(t, root.WriteFile("b", []byte("x"), 0o600))
	source.read(t, s, "ba")
	if source.fetched != "aba" {
		t.Errorf("fetched %s", source.fetched)
	}
}

func install(t *testing.T, root *os.Root, m Manifest) error {
	staging, err := Stage(t.Context(), root, m, nil, new(letters).fetch)
	if err != nil {
		return err
	}
	defer staging.Close()
	return staging.Install()
}

func TestATreeIsInstalledWholeOrNotAtAll(t *testing.T) {
	root := newRoot(t)
	must(t, errors.Join(root.WriteFile("a", []byte("old"), 0o600), root.Mkdir("c", 0o700)))
	for _, last := range []string{"c", "unknown"} {
		err := install(t, root, manifestOf("a", "new/b", last))
		_, made := root.Stat("new")
		if data, _ := root.ReadFile("a"); err == nil || string(data) != "old" || made == nil {
			t.Errorf("with %s: the error is %v, a holds %q, and new gives %v", last, err, data, made)
		}
	}
	must(t, install(t, root, manifestOf("a", "new/b")))
	staged, _ := fs.Glob(root.FS(), incoming+"/*")
	if data, _ := root.ReadFile("a"); string(data) != "a" || len(staged) > 0 {
		t.Errorf("a holds %q, and %q are left", data, staged)
	}
}

func TestNothingIsWrittenOutsideTheRoot(t *testing.T) {
	s, root, outside := newStore(t, t.TempDir(), 4), newRoot(t), t.TempDir()
	must(t, root.Symlink(outside, "link"))
	for _, path := range []string{"link/a", outside + "/a", "../" + filepath.Base(outside) + "/a"} {
		for _, m := range []Manifest{manifestOf(path), {Dirs: []string{path}}} {
			if install(t, root, m) == nil || s.Checkout(t.Context(), root, m, new(letters).fetch) == nil {
				t.Errorf("%s was not refused", path)
			}
		}
	}
	if made, _ := os.ReadDir(outside); len(made) > 0 {
		t.Errorf("outside are %v", made)
	}
}

func TestTrimDropsWhatAnyProcessUsedLongestAgo(t *testing.T) {
	parent := t.TempDir()
	open := func(b Blob) (io.ReadCloser, error) { return io.NopCloser(new(letters).fetch(t.Context(), b)), nil }
	for i, letter := range []string{"a", "b", "a", "c"} {
		s := New(parent, 2*blockSize)
		must(t, s.Put(t.Context(), blobFor(letter), open))
		if i < 2 {
			must(t, os.Chtimes(s.dir.pathOf(blobFor(letter).Digest), time.Time{}, time.Unix(int64(1+i), 0)))
		}
		s.Close()
	}
	s := newStore(t, parent, 2)
	if !s.Has(blobFor("a")) || s.Has(blobFor("b")) || !s.Has(blobFor("c")) {
		t.Errorf("it holds %v", s.dir.list())
	}
}

func TestANewDirectoryIsInstalledWholeOrNotAtAll(t *testing.T) {
	m := manifestOf("new/a", "new/sub/b", "z/c")
	m.Dirs, m.Modes = []string{"new/sub", "new", "new/empty"}, map[string]fs.FileMode{"new/sub": 0o500}
	for meanwhile, want := range map[string]string{
		"other":    "new new/a new/empty new/sub new/sub/b other z z/c",
		"new/mine": "new new/a new/empty new/mine new/sub new/sub/b z z/c",
		"z/c":      "z z/c", // A directory is in the way of the last file.
	} {
		root := newRoot(t)
		staging, err := Stage(t.Context(), root, m, Held{blobFor("a").Digest: []byte("a")}, new(letters).fetch)
		must(t, errors.Join(err, root.MkdirAll(meanwhile, 0o700)))
		err = staging.Install()
		staging.Close()
		var found []string
		must(t, fs.WalkDir(root.FS(), ".", func(name string, _ fs.DirEntry, err error) error {
			if name[0] != '.' {
				found = append(found, name)
			}
			return err
		}))
		if got := strings.Join(found, " "); got != want || (err != nil) != (meanwhile == "z/c") {
			t.Errorf("with %s made meanwhile: got %s, %v", meanwhile, got, err)
		}
		must(t, RemoveAll(root.Name()))
	}
}

func TestACheckoutOutlastsAnotherProcessThatEmptiesTheStore(t *testing.T) {
	var source letters
	parent := t.TempDir()
	s, emptied := newStore(t, parent, 4), false
	err := s.with(t.Context(), []Blob{blobFor("a")}, source.fetch, func() error {
		if !emptied {
			must(t, New(parent, 0).Clear())
		}
		emptied = true
		_, err := os.Stat(s.dir.pathOf(blobFor("a").Digest))
		return err
	})
	if err != nil || source.fetched != "aa" {
		t.Errorf("fetched %s, with the error %v", source.fetched, err)
	}
}
