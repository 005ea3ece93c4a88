package spool

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestSpoolOutlastsADiskThatFailsForAWhile(t *testing.T) {
	tmpdir := filepath.Join(t.TempDir(), "late")
	t.Setenv("TMPDIR", tmpdir)
	var store Store
	held := store.New()
	var want []byte
	add := func(letter byte) error {
		chunk := bytes.Repeat([]byte{letter}, pageSize)
		want = append(want, chunk...)
		return held.Add(chunk)
	}
	if add('a') == nil || add('b') == nil {
		t.Fatal("no error, with nowhere to write")
	}
	if err := os.Mkdir(tmpdir, 0o777); err != nil {
		t.Fatal(err)
	}
	if err := add('c'); err != nil {
		t.Fatal(err)
	}
	var got []byte
	err := held.Drain(func(text []byte) { got = append(got, text...) }, nil)
	if err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %d bytes and %v, want the %d that were added", len(got), err, len(want))
	}
}

func TestLargeSpoolComesBackWhole(t *testing.T) {
	var store Store
	defer store.Close()
	held, want := store.New(), make([]byte, (mostPages+9)*pageSize+7)
	_, _ = rand.NewChaCha8([32]byte{}).Read(want)
	for chunk := range slices.Chunk(want, 50_000) {
		if err := held.Add(chunk); err != nil {
			t.Fatal(err)
		}
	}
	var got bytes.Buffer
	err := held.Drain(func(text []byte) { got.Write(text) }, func(file *os.File, offset, length int64) int64 {
		passed, _ := io.Copy(&got, io.NewSectionReader(file, offset, min(length, 100_000)))
		return passed
	})
	if err != nil || !bytes.Equal(got.Bytes(), want) || !held.Empty() || store.ownFiles != 0 {
		t.Errorf("got %d bytes of %d and %v, with %d files open", got.Len(), len(want), err, store.ownFiles)
	}
}
