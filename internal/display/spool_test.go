package display

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestSpoolOutlastsADiskThatFailsForAWhile(t *testing.T) {
	tmpdir := filepath.Join(t.TempDir(), "late")
	t.Setenv("TMPDIR", tmpdir)
	var file spillFile
	var held spool
	var want []byte
	add := func(letter byte) error {
		chunk := bytes.Repeat([]byte{letter}, pageSize)
		want = append(want, chunk...)
		return held.add(chunk, &file)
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
	if err := held.drain(&file, func(text []byte) { got = append(got, text...) }, nil); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %d bytes and %v, want the %d that were added", len(got), err, len(want))
	}
}
