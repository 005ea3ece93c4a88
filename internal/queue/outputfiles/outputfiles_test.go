package outputfiles

import (
	"bytes"
	"errors"
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/queue"
)

const block = 64 << 10

// write adds so many blocks, each of one byte that counts from first.
func write(t *testing.T, w *Writer, first, blocks int) {
	t.Helper()
	defer w.Close()
	for i := range blocks {
		if err := w.Add(i%2 == 1, bytes.Repeat([]byte{byte(first + i)}, block)); err != nil {
			t.Fatal(err)
		}
	}
}

// kept returns a byte of each block that a job has.
func kept(d *Dir, job string) (blocks []byte) {
	d.Read(job, queue.Span{To: math.MaxInt64}, func(c queue.Chunk) { blocks = append(blocks, c.Data[0]) })
	return blocks
}

func newDir(t *testing.T) *Dir { return Beside(filepath.Join(t.TempDir(), "queue.db"), "default") }

func TestPastItsLimitARunLosesTheMiddle(t *testing.T) {
	for blocks, least := range map[int]int{32: 32, 200: 24} {
		d := newDir(t)
		write(t, d.NewWriter("job", 0, 0, 33*block), 0, blocks)
		got := kept(d, "job")
		if len(got) < least || len(got) > 33 || got[10] != 10 || int(got[len(got)-10]) != blocks-10 {
			t.Errorf("of %d blocks, kept %v", blocks, got)
		}
	}
}

func TestAnAttemptReplacesWhatAKilledOneWroteUnrecorded(t *testing.T) {
	d := newDir(t)
	write(t, d.NewWriter("job", 0, 0, 48*block), 0, 9)
	write(t, d.NewWriter("job", 0, 4*block, 48*block), 100, 2)
	if got := kept(d, "job"); !bytes.Equal(got, []byte{0, 1, 2, 3, 100, 101}) {
		t.Errorf("kept %v", got)
	}
}

func TestOverTheTotalBeginningsGoLast(t *testing.T) {
	d := newDir(t)
	for _, job := range []string{"a", "b"} {
		write(t, d.NewWriter(job, 0, 0, 32*block), 0, 10)
	}
	d.trim(5 * block)
	if a, b := kept(d, "a"), kept(d, "b"); !bytes.Equal(a, []byte{0, 1}) || !bytes.Equal(a, b) {
		t.Errorf("kept %v and %v", a, b)
	}
}

func TestAWorkerThatWritesLittleStillKeepsTheTotal(t *testing.T) {
	earlier := newDir(t)
	write(t, earlier.NewWriter("old", 0, 0, DefaultRunLimit), 0, 2)
	path, longAgo := segmentsIn(earlier.of("old"))[0].path, time.Unix(1, 0)
	if err := errors.Join(os.Truncate(path, leastTotalLimit), os.Chtimes(path, longAgo, longAgo)); err != nil {
		t.Fatal(err)
	}
	d := &Dir{root: earlier.root}
	write(t, d.NewWriter("new", 0, 0, DefaultRunLimit), 0, 2)
	if old := segmentsIn(earlier.of("old")); len(old) > 0 || len(kept(d, "new")) != 2 {
		t.Errorf("kept %v and %v", old, kept(d, "new"))
	}
}

func TestOutputGoesWithItsRunOrItsJob(t *testing.T) {
	d := newDir(t)
	write(t, d.NewWriter("job", 0, 0, DefaultRunLimit), 0, 2)
	write(t, d.NewWriter("job", 2*block, 2*block, DefaultRunLimit), 2, 2)
	d.Drop(&queue.Change{Name: "job", Revision: "r", DropRuns: []queue.Span{{To: 2 * block}}})
	if got := kept(d, "job"); !bytes.Equal(got, []byte{2, 3}) {
		t.Errorf("kept %v", got)
	}
	if d.Drop(&queue.Change{Name: "job"}); kept(d, "job") != nil {
		t.Error("a removed job has output")
	}
}
