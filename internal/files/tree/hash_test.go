package tree

import (
	"context"
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"testing"
	"time"
)

var ofNothing = Digest(sha256.Sum256(nil))

func TestAKnownDigestIsReusedOnlyIfItsStampHadSettled(t *testing.T) {
	set := New(tree(t, "a"), []string{"a"})
	files := set.List().Files
	for settled, want := range map[bool]Digest{true: {1}, false: ofNothing} {
		entries, err := new(Hasher).Hash(t.Context(), set.Dir, files, []Entry{{files[0], Digest{1}, settled}})
		if err != nil || entries[0].Digest != want {
			t.Errorf("settled is %v: got %v, %v", settled, entries, err)
		}
	}
}

func TestAFileIsReadOnceOnlyIfItsStampHasSettled(t *testing.T) {
	const future = 1 << 62
	for modified, settled := range map[int64]bool{1: true, future: false} {
		var hasher Hasher
		dir, files := Dir{path: tree(t, "a")}, []File{{Path: "a", Stamp: Stamp{Modified: modified}}}
		_, err := hasher.Hash(t.Context(), dir, files, nil)
		must(t, err)
		must(t, os.Remove(dir.Locate("a")))
		if entries, err := hasher.Hash(t.Context(), dir, files, nil); (err == nil) != settled {
			t.Errorf("settled is %v: got %v, %v", settled, entries, err)
		}
	}
}

func TestHashingGoesOnPastAnErrorButNotPastItsContext(t *testing.T) {
	dir, files := Dir{path: tree(t, "b")}, []File{{Path: "a"}, {Path: "b"}}
	entries, err := new(Hasher).Hash(t.Context(), dir, files, nil)
	if !errors.Is(err, fs.ErrNotExist) || entries[0] != (Entry{File: files[0]}) || entries[1].Digest != ofNothing {
		t.Errorf("got %v, %v", entries, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if entries, err := new(Hasher).Hash(ctx, dir, files, nil); entries != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("after a cancel, got %v, %v", entries, err)
	}
}

func TestAnExpectedDigestHoldsOnlyUntilTheFileIsWritten(t *testing.T) {
	var hasher Hasher
	set := New(tree(t, "a"), []string{"a"})
	given := time.Now().Add(-time.Nanosecond)
	must(t, os.Chtimes(set.Locate("a"), time.Time{}, given))
	written := File{Path: "a", Stamp: Stamp{Modified: given.UnixNano()}}
	hasher.Expect(set.Dir, []Entry{{File: written, Digest: Digest{1}}})
	for _, want := range []Digest{{1}, ofNothing} {
		entries, err := hasher.Hash(t.Context(), set.Dir, set.List().Files, nil)
		if err != nil || entries[0].Digest != want {
			t.Errorf("got %v, %v; want %v", entries, err, want)
		}
		must(t, os.WriteFile(set.Locate("a"), nil, 0o600))
	}
}
