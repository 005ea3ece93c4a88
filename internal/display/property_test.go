package display

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/taskq/taskq/internal/display/console"

	"github.com/taskq/taskq/internal/text/ci"
	"github.com/taskq/taskq/runner"
)

// outputKind makes the records of a job. Each begins with the job's letter.
type outputKind struct {
	name    string
	records func(random *rand.Rand, j byte, canSpill bool) []string
	// lines is set if a label may go before each record.
	lines bool
}

func randomText(random *rand.Rand, alphabet string, length int) string {
	const period = 509
	text := make([]byte, min(length, period))
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return strings.Repeat(string(text), length/period+1)[:length]
}

// separated returns records that make up a little or a lot: more than is held in memory.
func separated(random *rand.Rand, j byte, alphabet, end string, most int) (records []string) {
	for left := []int{500, 100_000, most}[random.IntN(3)]; left > 0; {
		record := fmt.Sprintf("%c%d %s%s", j, len(records), randomText(random, alphabet, random.IntN(2000)), end)
		records, left = append(records, record), left-len(record)
	}
	return records
}

func outputKinds() []outputKind {
	const lot = longestInMemory + 200_000
	return []outputKind{
		{"text", func(random *rand.Rand, j byte, canSpill bool) []string {
			records := separated(random, j, "xyz é\t\r", "\n", 200_000)
			if canSpill && random.IntN(2) == 0 {
				records = slices.Insert(records, 1, string(j)+randomText(random, "xyz", lot)+"\n")
			}
			return records
		}, true},
		{"lines with NULs", func(random *rand.Rand, j byte, _ bool) []string {
			return separated(random, j, "xyz\x00", "\n", 200_000)
		}, true},
		{"NUL-separated", func(random *rand.Rand, j byte, _ bool) []string {
			return separated(random, j, "xyz/ ", "\x00", lot)
		}, false},
		{"binary", func(random *rand.Rand, j byte, canSpill bool) []string {
			sizes := []int{300, 200_000, longestInMemory - 100}
			if canSpill {
				sizes[2] = lot
			}
			data := randomText(random, "\x00\x01\n\r\xff\x80xyz", sizes[random.IntN(3)])
			return []string{string(j) + "\x1f\x8b" + data}
		}, false},
	}
}

// interleave runs failing jobs whose writes take turns at random, and are cut
// at random. It returns stdout, stderr and what Close reported.
func interleave(
	t *testing.T, random *rand.Rand, options Options, dir string, outputs []string,
) (out, errs string, err error) {
	for s, file := range []**os.File{&options.Stdout, &options.Stderr} {
		*file, err = os.Create(filepath.Join(dir, console.Stream(s).String()))
		if err != nil {
			t.Fatal(err)
		}
		defer (*file).Close()
	}
	options.CI, options.Color = ci.None, NeverColor
	o := New(options)
	var events []Event
	for id := range outputs {
		events = append(events, started(id, string(rune('A'+id))))
		o.Observe(events[id])
	}
	outputs = slices.Clone(outputs)
	for len(events) > 0 {
		turn := random.IntN(len(events))
		event := events[turn]
		writer, _ := o.Writers(event.ID)
		size := min(len(outputs[event.ID]), 16+random.IntN(1<<random.IntN(17)))
		_, _ = writer.Write([]byte(outputs[event.ID][:size]))
		outputs[event.ID] = outputs[event.ID][size:]
		if outputs[event.ID] == "" {
			event.Kind, event.Status = runner.Ended, runner.Failed
			o.Observe(event)
			events = slices.Delete(events, turn, turn+1)
		}
	}
	err = o.Close(runner.Counts{}, false)
	read := func(file *os.File) string {
		text, _ := os.ReadFile(file.Name())
		return string(text)
	}
	return read(options.Stdout), read(options.Stderr), err
}

// expectRecords takes each job's records from the front of out, and returns the
// order in which the jobs came.
func expectRecords(t *testing.T, out string, records [][]string, labelled bool) (order []byte) {
	t.Helper()
	for offset := 0; offset < len(out); {
		j := out[offset]
		id := int(j) - 'A'
		if id < 0 || id >= len(records) || len(records[id]) == 0 {
			t.Fatalf("no record begins at %d: %.40q", offset, out[offset:])
		}
		want := records[id][0]
		if labelled {
			want = string(j) + " | " + want
		}
		if !strings.HasPrefix(out[offset:], want) {
			same := commonPrefix(out[offset:], want)
			t.Fatalf("byte %d of a record of %c: got %.40q, want %.40q", same, j, out[offset+same:], want[same:])
		}
		offset, records[id], order = offset+len(want), records[id][1:], append(order, j)
	}
	if missing := slices.Concat(records...); len(missing) > 0 {
		t.Fatalf("%d records are missing", len(missing))
	}
	return slices.Compact(order)
}

// Raw is left out: there the jobs write to the files themselves.
func TestRecordsStayWholeAndBytesExact(t *testing.T) {
	dir, seed := t.TempDir(), uint64(0)
	for _, tmpdir := range []string{dir, filepath.Join(dir, "missing")} {
		t.Setenv("TMPDIR", tmpdir)
		for _, options := range []Options{
			{Mode: Prefix}, {Mode: Lines}, {Mode: Group}, {Mode: Ordered}, {Mode: Failed}, {Mode: Ordered, Tag: true},
			{Mode: together},
		} {
			for _, kind := range outputKinds() {
				seed++
				t.Run(fmt.Sprintf("%s, %s, seed %d", options.Mode, kind.name, seed), func(t *testing.T) {
					checkRandomRun(t, rand.New(rand.NewPCG(seed, 0)), options, kind, dir, tmpdir == dir)
				})
			}
		}
	}
}

func checkRandomRun(t *testing.T, random *rand.Rand, options Options, kind outputKind, dir string, canSpill bool) {
	var records [][]string
	var outputs []string
	for _, j := range []byte("ABCD") {
		own := kind.records(random, j, canSpill)
		records, outputs = append(records, own), append(outputs, strings.Join(own, ""))
	}
	out, errs, err := interleave(t, random, options, dir, outputs)
	order := expectRecords(t, out, records, kind.lines && (options.Mode == Prefix || options.Tag))
	unlabelled := options.Tag && !kind.lines
	if canSpill && (err != nil || strings.Contains(errs, "warning") != unlabelled) {
		t.Errorf("the wrong complaints: %v\n%s", err, errs)
	}
	if options.Mode == Ordered && err == nil && !bytes.Equal(order, []byte("ABCD")) {
		t.Errorf("the order is %s, with no error", order)
	}
	if options.Mode.holdsBack() && len(order) != len(outputs) && err == nil {
		t.Errorf("the blocks came as %s, with no error", order)
	}
}

func TestRecordThatHadToBeCutIsReported(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", filepath.Join(dir, "missing"))
	binary := "\x01\xff" + strings.Repeat("\x00\x02\n\xfe", longestInMemory)
	for _, mode := range []Mode{Lines, Group} {
		for jobs, wantError := range map[int]bool{1: false, 2: true} {
			outputs := slices.Repeat([]string{binary}, jobs)
			out, _, err := interleave(t, rand.New(rand.NewPCG(1, 0)), Options{Mode: mode}, dir, outputs)
			if len(out) != jobs*len(binary) || (err != nil) != wantError {
				t.Errorf("%s, %d jobs: %d bytes, and error %v", mode, jobs, len(out), err)
			}
		}
	}
}
