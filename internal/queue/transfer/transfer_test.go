package transfer

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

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
func serving(l link, from source) peer {
	return peer{link: l, ask: func(ctx context.Context, ask queue.Ask) error {
		for _, piece := range ask.Pieces {
			data, err := from.read(piece)
			if err == nil {
				err = l.put(ctx, nameOf(piece), data)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}}
}

func TestContentsOfEverySizeArriveWhole(t *testing.T) {
	t.Parallel()
	from, sent := source{}, [][]byte{}
	var contents []queue.Content
	for i, size := range []int{0, 1, mostInline, mostInline + 1, pieceSize - mostInline - 1, 0, pieceSize, pieceSize + 1, piecesPerAsk*pieceSize + 1} {
		data := bytes.Repeat(fmt.Append(nil, i, "seven"), size)[:size]
		content, err := from.addBytes(data)
		check(t, err)
		sent, contents = append(sent, data), append(contents, content)
	}
	download := serving(newLink(t), from).download(t.Context(), contents...)
	for i, content := range contents {
		var got bytes.Buffer
		if err := download.copyTo(&got, content); err != nil || !bytes.Equal(got.Bytes(), sent[i]) {
			t.Errorf("of %d bytes, %d arrived: %v", len(sent[i]), got.Len(), err)
		}
	}
}

func TestOnlyWhatWasOfferedCanBeAskedFor(t *testing.T) {
	from := source{"known": strings.NewReader("data")}
	for _, segment := range []queue.Segment{
		{Hash: "other", Size: 1}, {Hash: "known", Size: 5}, {Hash: "known", Size: -1}, {Hash: "known", Offset: -1, Size: 1}, {Hash: "known", Size: 1 << 40},
	} {
		if data, err := from.read(queue.Piece{segment}); err == nil {
			t.Errorf("%+v gave %q", segment, data)
		}
	}
}

func TestTheSubmitterTakesNothingButTheDeclaredOutputs(t *testing.T) {
	t.Parallel()
	from, dir := source{}, t.TempDir()
	worker := serving(newLink(t), from)
	root, err := os.OpenRoot(dir)
	check(t, err)
	defer root.Close()
	data, err := from.addBytes([]byte("data"))
	check(t, err)
	take := func(file entry) error {
		list, err := json.Marshal(manifest{Files: []entry{file}})
		check(t, err)
		offer, err := from.addBytes(list)
		check(t, err)
		arrived, err := receive(t.Context(), worker, offer, root, []string{"./out", "!./**/*.tmp"})
		if err != nil {
			return err
		}
		defer arrived.discard()
		return arrived.install()
	}
	for _, name := range []queue.Text{"other", "outer", "out/a.tmp", "out/../other", "../out", "/out", "out/.git/config", ""} {
		if err := take(entry{Path: name, Hash: data.Hash, Size: data.Size}); err == nil {
			t.Errorf("%q was taken", name)
		}
	}
	from["wrong"] = strings.NewReader("data")
	if err := take(entry{Path: "out/a", Hash: "wrong", Size: 4}); !errors.Is(err, errDamaged) {
		t.Errorf("a wrong hash gave %v", err)
	}
	if made, _ := filepath.Glob(dir + "/[^.]*"); len(made) > 0 {
		t.Errorf("made %q", made)
	}
	check(t, take(entry{Path: "out/a", Mode: 0o750 | fs.ModeSetuid, Hash: data.Hash, Size: data.Size}))
	if info, err := root.Stat("out/a"); err != nil || info.Mode() != 0o750 {
		t.Errorf("the output is %v, %v", info, err)
	}
}

func TestTheLimitsAreExact(t *testing.T) {
	full := manifest{Files: make([]entry, mostFiles)}
	for i := range full.Files {
		full.Files[i].Path = "file"
	}
	full.Files[0].Size = mostBytes
	check(t, full.check())
	tooMany := manifest{Files: full.Files, Dirs: []queue.Text{"dir"}}
	tooLarge := manifest{Files: []entry{full.Files[0], {Path: "file", Size: 1}}}
	if tooMany.check() == nil || tooLarge.check() == nil {
		t.Errorf("got %v and %v", tooMany.check(), tooLarge.check())
	}
}

func TestTheShelfKeepsOnlyTheLatestPiecesAndNoneAtTheEnd(t *testing.T) {
	t.Parallel()
	l, from := newLink(t), source{"file": bytes.NewReader(make([]byte, 100))}
	shelf := NewShelf(l.store, l.owner)
	shelf.used.Store(true)
	var pieces []queue.Piece
	for offset := range int64(sparePieces + 5) {
		pieces = append(pieces, queue.Piece{{Hash: "file", Offset: offset, Size: 1}})
		held, err := shelf.stock(t.Context(), from, &queue.Ask{Pieces: pieces[offset:]})
		check(t, err)
		if offset > 0 { // The first stays in use.
			check(t, shelf.release(t.Context(), held))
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
	check(t, shelf.Keep(t.Context(), 0))
	if got := stored(); strings.Contains(got, "1") {
		t.Errorf("at the end the store has %s", got)
	}
}

func TestACacheIsTakenOverButNotTrusted(t *testing.T) {
	parent := t.TempDir()
	content, err := contentOf(strings.NewReader("data"))
	check(t, err)
	first, _, err := openHome(parent)
	check(t, err)
	check(t, os.WriteFile(first.pathOf(content.Hash), []byte("date"), 0o600))
	left, err := first.freshDir()
	check(t, err)
	left.Close()
	beside, found, err := openHome(parent)
	check(t, err)
	defer beside.close()
	if beside.path == first.path || len(found) > 0 {
		t.Errorf("a second worker has %s, with %v", beside.path, found)
	}
	first.close()
	next, found, err := openHome(parent)
	check(t, err)
	defer next.close()
	if _, err := os.Stat(left.Name()); err == nil || len(found) != 1 || next.holdsIntact(t.Context(), content) {
		t.Errorf("the next worker finds %v, and for the old job's directory %v", found, err)
	}
}
