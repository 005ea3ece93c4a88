// Package timings holds how long jobs took, and works out from that how long
// they will take. It knows nothing of run logs, or of what is
// decided by its figures.
package timings

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"time"

	"github.com/taskq/taskq/internal/job"
)

// Table holds a duration for each job that it has heard of. The zero value is
// empty, and a nil one can be read.
type Table struct {
	samples map[key]Sample
	// Peaks is how much memory the jobs took.
	Peaks Peaks
}

// Sample is one attempt of a job. For a service it ends when that is ready.
type Sample struct {
	Start, End time.Time
	Succeeded  bool
}

// took is by the wall clock, which may have been set back. The upper limit keeps
// the sum over all the jobs of a run from overflowing.
func (s Sample) took() time.Duration { return min(max(s.End.Sub(s.Start), 0), 12*time.Hour) }

// beats prefers a success, since a failure may have come early, and then the
// later. It is a total order, so the order in which samples come is of no account.
func (s Sample) beats(other Sample) bool {
	if s.Succeeded != other.Succeeded {
		return s.Succeeded
	}
	return cmp.Or(s.End.Compare(other.End), other.Start.Compare(s.Start)) > 0
}

// key is a hash, so that what is stored holds no command.
type key uint64

func keyOf(title, cmd string) key {
	// A run log has U+FFFD for each byte that is not UTF-8, as this conversion does.
	sum := sha256.Sum256([]byte(string([]rune(title + "\x00" + cmd))))
	return key(binary.BigEndian.Uint64(sum[:]))
}

// Identify returns what makes a job the same one in another run or on another
// machine: its name, which outlasts an edit, or else its label and its command.
func Identify(j *job.Job) (title, cmd string) {
	if j.Name != "" {
		return j.Name, ""
	}
	return j.Label, j.Cmd
}

// Add notes a sample of a job.
func (t *Table) Add(j *job.Job, sample Sample) { t.add(keyOf(Identify(j)), sample) }

// AddTitled is Add for a job of which only the title and the command are known.
// The title may be its name, its label or neither, so it is noted in all three ways.
func (t *Table) AddTitled(title, cmd string, sample Sample) {
	t.add(keyOf(title, ""), sample)
	t.add(keyOf(title, cmd), sample)
	t.add(keyOf("", cmd), sample)
}

func (t *Table) add(k key, sample Sample) {
	if t.samples == nil {
		t.samples = map[key]Sample{}
	}
	if old, known := t.samples[k]; !known || sample.beats(old) {
		t.samples[k] = sample
	}
}

func (t *Table) find(j *job.Job) (took time.Duration, known bool) {
	if t == nil || len(t.samples) == 0 {
		return 0, false
	}
	sample, known := t.samples[keyOf(Identify(j))]
	if !known && j.Name == "" { // In CI, a log may hold a long label in another form.
		sample, known = t.samples[keyOf("", j.Cmd)]
	}
	return sample.took(), known
}

// Estimate returns how long each job will take, by ID, and how many of them the
// table knows. A new job is taken for the mean of the known members of its matrix, or
// else of all known jobs. If none is known, all are taken to be equally long.
func (t *Table) Estimate(jobs job.View) (durations []time.Duration, known int) {
	durations = make([]time.Duration, jobs.IDs())
	var all mean
	var unknown job.View
	matrices := map[string]mean{}
	for _, j := range jobs {
		if j.OnlyGathers() {
			continue
		}
		took, found := t.find(j.Job)
		if !found {
			unknown = append(unknown, j)
			continue
		}
		durations[j.ID], all = took, all.with(took)
		if matrix := j.Matrix; matrix != "" {
			matrices[matrix] = matrices[matrix].with(took)
		}
	}
	for _, j := range unknown {
		basis := cmp.Or(matrices[j.Matrix], all, mean{time.Second, 1})
		durations[j.ID] = basis.sum / time.Duration(basis.count)
	}
	return durations, all.count
}

type mean struct {
	sum   time.Duration
	count int
}

func (m mean) with(d time.Duration) mean { return mean{m.sum + d, m.count + 1} }
