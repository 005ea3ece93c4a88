package state

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnlyAWriteMakesTheDirectory(t *testing.T) {
	d := In(t.TempDir())
	d.Remove("a")
	d.Trim()
	if d.Read("a") != nil || d.Writable() {
		t.Fatal("something is there before the first write")
	}
	must(t, d.Write("a", []byte("one")))
	ignored, _ := os.ReadFile(filepath.Join(d.Path(), gitignore))
	if string(d.Read("a")) != "one" || string(ignored) != "*\n" {
		t.Errorf("read %q, and .gitignore holds %q", d.Read("a"), ignored)
	}
}

func TestAnyDamageReadsAsNothing(t *testing.T) {
	d := In(t.TempDir())
	must(t, d.Write("a", []byte("some data")))
	path := filepath.Join(d.Path(), "a")
	whole, err := os.ReadFile(path)
	must(t, err)
	for i := range whole {
		flipped := bytes.Clone(whole)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{whole[:i], flipped} {
			must(t, os.WriteFile(path, damaged, 0o600))
			if got := d.Read("a"); got != nil {
				t.Errorf("%q reads as %q", damaged, got)
			}
		}
	}
}

func TestTheOldestGoBeyondTheLimit(t *testing.T) {
	d := In(t.TempDir())
	d.limit = 3 * blockSize
	for i := range 5 {
		must(t, d.Write(fmt.Sprint(i), []byte("x")))
		must(t, os.Chtimes(filepath.Join(d.Path(), fmt.Sprint(i)), time.Time{}, time.Unix(int64(1000-i), 0)))
	}
	d.Trim()
	for i := range 5 {
		if kept := d.Read(fmt.Sprint(i)) != nil; kept != (i < 3) {
			t.Errorf("file %d: kept is %v", i, kept)
		}
	}
}

func TestWritersAtOnceLeaveAWholeFile(t *testing.T) {
	parent := t.TempDir()
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() {
			d := In(parent)
			if err := d.Write("a", bytes.Repeat([]byte{byte(i)}, 100_000)); err != nil || len(d.Read("a")) != 100_000 {
				t.Errorf("the write gave %v, or the file was not whole", err)
			}
		})
	}
	writers.Wait()
}
