package uptodate

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/taskq/taskq/internal/files/tree"
	"github.com/taskq/taskq/internal/job"
)

// format begins each record. A record of any other format reads as unknown.
const format = 3

// record is what is remembered of a job's last run.
type record struct {
	outcome outcome
	// note is a random mark of the run that has begun, or the edit that overtook it.
	note   string
	recipe job.Key
	// Each list is sorted by path. needed holds the outputs of the job's needs.
	inputs, needed, outputs []file
}

type outcome byte

const (
	unknown outcome = iota
	// begun is a run that has not succeeded, or not yet.
	begun
	// overtaken is a success whose inputs changed while it ran.
	overtaken
	succeeded
)

// file is a file as it was when it was hashed.
type file struct {
	path  string
	stamp tree.Stamp
	sum   digest
	// settled is set if any later write must have changed the stamp.
	settled bool
}

func (f file) vouchesFor(found tree.File) bool {
	return f.settled && f.stamp == found.Stamp && f.path == found.Path
}

func sameContents(a, b file) bool { return a.sum == b.sum }

// untouched also sees an edit that was undone, which a running job may have read.
func untouched(a, b file) bool { return a.sum == b.sum && a.stamp == b.stamp }

// differences yields each file that differs between two sorted lists. Where it is absent, it is nil.
func differences(before, after []file, same func(a, b file) bool) iter.Seq2[*file, *file] {
	return func(yield func(before, after *file) bool) {
		for more := true; more && len(before)+len(after) > 0; {
			switch {
			case len(after) == 0 || len(before) > 0 && before[0].path < after[0].path:
				more, before = yield(&before[0], nil), before[1:]
			case len(before) == 0 || before[0].path > after[0].path:
				more, after = yield(nil, &after[0]), after[1:]
			default:
				more = same(before[0], after[0]) || yield(&before[0], &after[0])
				before, after = before[1:], after[1:]
			}
		}
	}
}

// change describes the first difference between two lists of files, or is "".
func change(kind string, before, after []file, same func(a, b file) bool) string {
	for was, is := range differences(before, after, same) {
		switch {
		case is == nil:
			return kind + " " + was.path + " was removed"
		case was == nil:
			return kind + " " + is.path + " was added"
		default:
			return kind + " " + is.path + " changed"
		}
	}
	return ""
}

func (r *record) hasNewerStamps(past *record) bool {
	noBetter := func(now, past file) bool { return !now.settled || now == past }
	return !slices.EqualFunc(r.inputs, past.inputs, noBetter) || !slices.EqualFunc(r.needed, past.needed, noBetter) ||
		!slices.EqualFunc(r.outputs, past.outputs, noBetter)
}

// encode uses no reflection, since a run with nothing to do mostly reads records.
func (r *record) encode() []byte {
	data := appendText([]byte{format, byte(r.outcome)}, r.note)
	data = appendNumber(data, int64(len(r.recipe)))
	for _, part := range r.recipe {
		data = append(appendText(data, part.Name), part.Digest[:]...)
	}
	for _, files := range [...][]file{r.inputs, r.needed, r.outputs} {
		data = appendNumber(data, int64(len(files)))
		for _, f := range files {
			data = append(appendText(data, f.path), f.sum[:]...)
			if !f.settled {
				f.stamp = tree.Stamp{}
			}
			for _, number := range [...]int64{f.stamp.Size, f.stamp.Modified, f.stamp.Changed, int64(f.stamp.Inode)} {
				data = appendNumber(data, number)
			}
		}
	}
	return data
}

func appendNumber(data []byte, n int64) []byte {
	return binary.LittleEndian.AppendUint64(data, uint64(n))
}

func appendText(data []byte, text string) []byte {
	return append(appendNumber(data, int64(len(text))), text...)
}

func decode(data []byte) (r record) {
	if len(data) < 2 || data[0] != format || outcome(data[1]) > succeeded {
		return record{}
	}
	in := decoder{rest: string(data[2:])}
	r.outcome, r.note = outcome(data[1]), in.text()
	for parts := in.number(); parts > 0 && !in.short; parts-- {
		r.recipe = append(r.recipe, job.KeyPart{Name: in.text(), Digest: job.Digest(in.digest())})
	}
	r.inputs, r.needed, r.outputs = in.files(), in.files(), in.files()
	if in.short {
		return record{}
	}
	return r
}

type decoder struct {
	rest string
	// short is set once the data has ended too soon. All that follows reads as zero.
	short bool
}

func (d *decoder) take(n int64) (taken string) {
	if n < 0 || n > int64(len(d.rest)) {
		d.rest, d.short = "", true
		return ""
	}
	taken, d.rest = d.rest[:n], d.rest[n:]
	return taken
}

func (d *decoder) number() int64 {
	var bytes [8]byte
	copy(bytes[:], d.take(int64(len(bytes))))
	return int64(binary.LittleEndian.Uint64(bytes[:]))
}

func (d *decoder) text() string { return d.take(d.number()) }

func (d *decoder) digest() (sum digest) {
	copy(sum[:], d.take(int64(len(sum))))
	return sum
}

func (d *decoder) files() []file {
	count := d.number()
	if count < 0 || count > int64(len(d.rest)/len(digest{})) {
		d.short = true
		return nil
	}
	files := make([]file, count)
	for i := range files {
		f := &files[i]
		f.path, f.sum = d.text(), d.digest()
		f.stamp = tree.Stamp{Size: d.number(), Modified: d.number(), Changed: d.number(), Inode: uint64(d.number())}
		f.settled = f.stamp != tree.Stamp{}
	}
	return files
}
