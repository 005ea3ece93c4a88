package transfer

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/files/cas"
	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/queue"
	"github.com/taskq/taskq/internal/queue/filestore"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newLink(t *testing.T) link {
	store, err := filestore.Open(t.Context(), filepath.Join(t.TempDir(), "queue.db"), "default")
	check(t, err)
	return link{store, "submitter"}
}

// serving is a peer that answers each ask at once.
func serving(l link, from offered) peer {
	return peer{link: l, ask: func(ctx context.Context, ask queue.Ask) error {
		return l.putAll(ctx, from, "", ask.Pieces)
	}}
}

func TestContentsOfEverySizeArriveWhole(t *testing.T) {
	t.Parallel()
	from, sent := offered{}, []byte{}
	var blobs []cas.Blob
	for i, size := range []int{
		0, 1, mostInline, mostInline + 1, pieceSize - mostInline - 1, 0,
		pieceSize, pieceSize + 1, piecesPerAsk*pieceSize + 1,
	} {
		data := bytes.Repeat(fmt.Append(nil, i, "seven"), size)[:size]
		sent, blobs = append(sent, data...), append(blobs, blobOf(from.addBytes(data)))
	}
	got, err := io.ReadAll(serving(newLink(t), from).download(t.Context(), blobs...))
	if err != nil || !bytes.Equal(got, sent) {
		t.Errorf("of %d bytes, %d arrived: %v", len(sent), len(got), err)
	}
}

func TestOnlyWhatWasOfferedCanBeAskedFor(t *testing.T) {
	from := offered{"known": strings.NewReader("data")}
	for _, segment := range []queue.Segment{
		{Hash: "other", Size: 1}, {Hash: "known", Size: 5}, {Hash: "known", Size: -1},
		{Hash: "known", Offset: -1, Size: 1}, {Hash: "known", Size: 1 << 40},
	} {
		if data, err := from.read(queue.Piece{segment}); err == nil {
			t.Errorf("%+v gave %q", segment, data)
		}
	}
}

func TestTheSubmitterTakesNothingButTheDeclaredOutputs(t *testing.T) {
	t.Parallel()
	from, dir := offered{}, t.TempDir()
	worker := serving(newLink(t), from)
	root, err := os.OpenRoot(dir)
	check(t, err)
	defer root.Close()
	data := from.addBytes([]byte("data"))
	bundle := Bundle{root: root, sent: newListing(root), outputs: []string{"./out", "!./**/*.tmp"}}
	install := func(m storedManifest) error {
		list, err := json.Marshal(m)
		check(t, err)
		staging, err := bundle.stageOutputs(t.Context(), worker, from.addBytes(list))
		if err != nil {
			return err
		}
		defer staging.Close()
		return staging.Install()
	}
	take := func(file storedFile) error { return install(storedManifest{Files: []storedFile{file}}) }
	for _, name := range []queue.Text{
		"other", "outer", "out/a.tmp", "out/../other", "../out", "/out", "out/.git/config", "",
	} {
		if err := take(storedFile{Path: name, Hash: data.Hash, Size: data.Size}); err == nil {
			t.Errorf("%q was taken", name)
		}
	}
	for _, target := range []queue.Text{"/", "../.."} {
		err := install(storedManifest{Links: [][2]queue.Text{{"out/link", target}}})
		if !errors.Is(err, tree.ErrEscapes) {
			t.Errorf("a link to %s gave %v", target, err)
		}
	}
	wrong := strings.Repeat("1", 64)
	from[wrong] = strings.NewReader("data")
	if err := take(storedFile{Path: "out/a", Hash: wrong, Size: 4}); !errors.Is(err, cas.ErrDamaged) {
		t.Errorf("a wrong hash gave %v", err)
	}
	if made, _ := filepath.Glob(dir + "/[^.]*"); len(made) > 0 {
		t.Errorf("made %q", made)
	}
	check(t, take(storedFile{Path: "out/a", Mode: 0o750 | fs.ModeSetuid, Hash: data.Hash, Size: data.Size}))
	if info, err := root.Stat("out/a"); err != nil || info.Mode() != 0o750 {
		t.Errorf("the output is %v, %v", info, err)
	}
}

func TestTheLimitsAreExact(t *testing.T) {
	full := slices.Repeat([]tree.File{{Path: "file"}}, mostFiles)
	full[0].Size, full[1].Size = mostBytes-1, 1
	check(t, checkTree(full, nil))
	tooMany := checkTree(full, []string{"dir"})
	full[1].Size++
	if tooLarge := checkTree(full, nil); tooMany == nil || tooLarge == nil {
		t.Errorf("got %v and %v", tooMany, tooLarge)
	}
}

func TestASubmitterKeepsOnlyTheLatestPiecesAndNoneAtTheEnd(t *testing.T) {
	t.Parallel()
	l, from := newLink(t), offered{"file": bytes.NewReader(make([]byte, 100))}
	submitter := NewSubmitter(l.store, l.owner)
	submitter.used.Store(true)
	var pieces []queue.Piece
	for offset := range int64(sparePieces + 5) {
		pieces = append(pieces, queue.Piece{{Hash: "file", Offset: offset, Size: 1}})
		held, err := submitter.supply(t.Context(), from, &queue.Ask{Pieces: pieces[offset:]})
		check(t, err)
		if offset > 0 { // The first stays in use.
			check(t, submitter.release(t.Context(), held))
		}
	}
	stored := func() (marks string) {
		for _, piece := range pieces {
			data, err := l.store.Blob(t.Context(), l.owner, nameOf(piece))
			check(t, err)
			marks += fmt.Sprint(len(data))
		}
		return marks
	}
	if got := stored(); got != "10000"+strings.Repeat("1", sparePieces) {
		t.Errorf("the store has %s", got)
	}
	check(t, submitter.Renew(t.Context(), 0))
	if got := stored(); strings.Contains(got, "1") {
		t.Errorf("at the end the store has %s", got)
	}
}

func TestAStoredManifestKeepsItsForm(t *testing.T) {
	stored := `{"files":[{"path":"caf\\xe9","mode":493,"modified":7,"hash":"` + strings.Repeat("ab", 32) +
		`","size":4}],"dirs":["empty"]}`
	m, err := decodeManifest([]byte(stored))
	check(t, err)
	if file := m.Files[0]; file.Path != "caf\xe9" || file.Mode != 0o755 || file.Digest[0] != 0xab {
		t.Errorf("got %+v", file)
	}
	if again, err := encodeManifest(m); string(again) != stored {
		t.Errorf("got %s, %v", again, err)
	}
}

func TestAFileThatChangesAfterItsListingIsNotSent(t *testing.T) {
	root, err := os.OpenRoot(t.TempDir())
	check(t, err)
	defer root.Close()
	check(t, root.WriteFile("file", []byte("old"), 0o600))
	l, from := newListing(root), offered{}
	check(t, l.include([]string{"file"}))
	check(t, root.Chtimes("file", time.Time{}, time.Unix(1, 0)))
	_, err = from.addFiles(t.Context(), l, new(tree.Hasher))
	check(t, err)
	_, err = from.read(queue.Piece{{Hash: offered{}.addBytes([]byte("old")).Hash, Size: 3}})
	if fmt.Sprint(err) != "file: it changed while it was being sent" {
		t.Errorf("got %v", err)
	}
}
