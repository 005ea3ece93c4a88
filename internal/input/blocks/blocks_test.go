package blocks

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // The command line may give another.
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fileOf(dir, text string) *os.File {
	file := must(os.CreateTemp(dir, ""))
	must(file.WriteAt([]byte(text), 0))
	return file
}

// pipeOf delivers text in writes of the given size.
func pipeOf(text string, writeSize int) *os.File {
	r, w, err := os.Pipe()
	go func() {
		defer must(w, err).Close()
		for piece := range slices.Chunk([]byte(text), writeSize) {
			if _, err := w.Write(piece); err != nil {
				return
			}
		}
	}()
	return r
}

func contents(block *Block) string { return string(must(io.ReadAll(block.Open()))) }

// cutAll closes file. It releases each block, so that later ones get used memory.
func cutAll(file *os.File, options Options) (texts []string, err error) {
	defer file.Close()
	for block, err := range Cut(file, options) {
		if err != nil {
			return texts, err
		}
		texts = append(texts, contents(block))
		block.Release()
	}
	return texts, nil
}

// drawRecords builds its records one by one, so it knows their ends without looking for them.
func drawRecords(t *rapid.T) (Format, []string) {
	text := func(letters string) string {
		short := rapid.StringOfN(rapid.RuneFrom([]rune(letters)), 0, 5, -1).Draw(t, "text")
		padding := rapid.SampledFrom([]int{0, 0, 0, 0, 0, 0, 0, 4090, 70_000}).Draw(t, "padding")
		return short + strings.Repeat("x", padding)
	}
	several := func(least, most int, one func() string) (all []string) {
		for range rapid.IntRange(least, most).Draw(t, "count") {
			all = append(all, one())
		}
		return all
	}
	line := func() string { return text("aé>\"\r\x00") + "\n" }
	cell := func() string {
		if rapid.Bool().Draw(t, "quoted") {
			return `"` + strings.ReplaceAll(text("a,;\"\r\n"), `"`, `""`) + `"`
		}
		return rapid.SampledFrom([]string{"", "a", `5"`, `é "b`, `a "Групп"`, `ç"`}).Draw(t, "cell")
	}
	format := rapid.SampledFrom([]Format{
		{}, {Null: true}, {Lines: 4}, {Start: ">"}, {Start: ">>é"}, {Separator: ','}, {Separator: '§'},
	}).Draw(t, "format")
	records := several(0, 30, func() string {
		switch {
		case format.Null:
			return text("a\n") + "\x00"
		case format.Start != "":
			nearMiss := func() string { return format.Start[:len(format.Start)-1] + "a" + line() }
			return format.Start + line() + strings.Join(several(0, 3, nearMiss), "")
		case format.Separator != 0:
			return strings.Join(several(1, 3, cell), string(format.Separator)) +
				rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending")
		}
		lines := max(format.Lines, 1)
		return strings.Join(several(lines, lines, line), "")
	})
	if last := len(records) - 1; last > 0 && len(records[last]) > 1 && rapid.Bool().Draw(t, "no last ending") {
		records[last] = records[last][:len(records[last])-1]
	}
	return format, records
}

func TestBlocksJoinedAreTheInputAndSplitNoRecord(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		format, records := drawRecords(t)
		options := Options{
			Record: format, Header: rapid.Bool().Draw(t, "header"),
			Size:  rapid.OneOf(rapid.Int64Range(1, 50), rapid.Int64Range(1, 200_000)).Draw(t, "size"),
			Count: rapid.SampledFrom([]int{0, 0, 0, 1, 3}).Draw(t, "records in a block"),
		}
		if options.Header && format.Separator != 0 && len(records) > 0 {
			records[0] = rapid.SampledFrom([]string{"", "\n", "\uFEFF,\r\n"}).Draw(t, "empty rows") + `"id"` +
				string(format.Separator) + records[0]
		}
		input := strings.Join(records, "")
		header := ""
		if options.Header && len(records) > 0 {
			header, records = records[0], records[1:]
		}
		// Each block is whole records in their order, and each record is in one block.
		var want []string
		start, end, first := len(header), len(header), 0
		for i, record := range records {
			end += len(record)
			reachesMark := int64(end)/options.Size > int64(start)/options.Size
			if i+1 == len(records) || i+1-first == options.Count || options.Count == 0 && reachesMark {
				want = append(want, header+input[start:end])
				start, first = end, i+1
			}
		}
		writeSize := rapid.IntRange(1+len(input)/200, 1+len(input)).Draw(t, "write size")
		for from, file := range map[string]*os.File{"file": fileOf(dir, input), "pipe": pipeOf(input, writeSize)} {
			if got, err := cutAll(file, options); err != nil || !slices.Equal(got, want) {
				t.Fatalf("from a %s: got %.80q, %v; want %.80q", from, got, err, want)
			}
		}
	})
}

func TestSlowRecordsGoAheadWholeAndMoveNoLaterBlock(t *testing.T) {
	t.Parallel()
	r, w, err := os.Pipe()
	defer must(r, err).Close()
	must(w.WriteString("a\nb"))
	var got []string
	for block, err := range Cut(r, Options{Size: 6, Timeout: time.Millisecond}) {
		got = append(got, contents(must(block, err)))
		if len(got) == 1 {
			must(w.WriteString("\nc\nd\ne\nf\n"))
			w.Close()
		}
	}
	if want := []string{"a\n", "b\nc\n", "d\ne\nf\n"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRecordMayBeAsLongAsTheLimit(t *testing.T) {
	t.Parallel()
	const limit = 100
	for _, length := range []int{limit, limit + 1} {
		input := "a\n" + strings.Repeat("x", length-1) + "\nb\n"
		file, pipe := fileOf(t.TempDir(), input), pipeOf(input, 7)
		defer file.Close()
		defer pipe.Close()
		rest, _ := restOf(file)
		for _, from := range []source{&regular{section: rest}, newStream(pipe, 0)} {
			var got string
			var last error
			for block, err := range (&cutter{Options: Options{Size: 40}, source: from, limit: limit}).all {
				last = err
				if err == nil {
					got += contents(block)
				}
			}
			refused := got == "a\n" && strings.Contains(fmt.Sprint(last), "the record at byte 3 is longer")
			if length == limit && (got != input || last != nil) || length > limit && !refused {
				t.Errorf("a record of %d bytes from %T: got %q, %v", length, from, got, last)
			}
		}
	}
}

func TestFileIsCutFromItsPosition(t *testing.T) {
	t.Parallel()
	file := fileOf(t.TempDir(), "read\na\nb\n")
	must(file.Seek(int64(len("read\n")), io.SeekStart))
	if got, err := cutAll(file, Options{Size: 1}); err != nil || !slices.Equal(got, []string{"a\n", "b\n"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestBlockThatIsGoneIsAnErrorAndNotEmpty(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	file, pipe, to := fileOf(dir, "abc\n"), pipeOf("abc\n", 4), must(os.Create(filepath.Join(dir, "to")))
	defer to.Close()
	for _, from := range []*os.File{file, pipe} {
		defer from.Close()
		var gone *Block
		for block, err := range Cut(from, Options{Size: 10}) {
			gone = must(block, err)
		}
		gone.Release()
		if err := file.Truncate(2); err != nil {
			t.Fatal(err)
		}
		if _, err := io.Copy(to, gone.Open()); err == nil {
			t.Errorf("%s: no error", from.Name())
		}
	}
}
