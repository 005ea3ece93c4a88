package timings

import (
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"github.com/taskq/taskq/internal/job"
)

// Peaks holds the last measured peak memory of jobs. The zero value is empty.
type Peaks struct{ byJob map[key]Peak }

// Peak is the most memory that one attempt took.
type Peak struct {
	Bytes     int64
	End       time.Time
	Succeeded bool
}

// Add notes a peak of a job, unless an endless stream has filled the table.
func (p *Peaks) Add(j *job.Job, peak Peak) {
	if len(p.byJob) < mostRemembered {
		p.add(keyOf(Identify(j)), peak)
	}
}

// AddTitled is as Table.AddTitled.
func (p *Peaks) AddTitled(title, cmd string, peak Peak) {
	for _, k := range [...]key{keyOf(title, ""), keyOf(title, cmd), keyOf("", cmd)} {
		p.add(k, peak)
	}
}

// add lets an attempt that did not succeed only raise the peak, since it may have ended early.
func (p *Peaks) add(k key, peak Peak) {
	old := p.byJob[k]
	if peak.End.Before(old.End) {
		old, peak = peak, old
	}
	if !peak.Succeeded {
		peak.Bytes, peak.Succeeded = max(peak.Bytes, old.Bytes), old.Succeeded
	}
	if p.byJob == nil {
		p.byJob = map[key]Peak{}
	}
	p.byJob[k] = peak
}

// Of returns zero for a job that was never measured.
func (p *Peaks) Of(j *job.Job) int64 {
	if len(p.byJob) == 0 {
		return 0
	}
	peak, known := p.byJob[keyOf(Identify(j))]
	if !known && j.Name == "" { // In CI, a log may hold a long label in another form.
		peak = p.byJob[keyOf("", j.Cmd)]
	}
	return peak.Bytes
}

// A stored peak is its key, its bytes and its end, in 8 bytes each.
const storedPeakSize = 3 * 8

// RecallPeaks returns the peaks that have been remembered, which may be none.
func (m Memory) RecallPeaks() *Peaks {
	peaks := &Peaks{}
	for data := m.dir.Read(m.peaksName()); len(data) >= storedPeakSize; data = data[storedPeakSize:] {
		word := func(n int) uint64 { return binary.BigEndian.Uint64(data[8*n:]) }
		peaks.add(key(word(0)), Peak{Bytes: int64(word(1)), End: time.Unix(0, int64(word(2)))})
	}
	return peaks
}

// RememberPeaks is Remember for peaks.
func (m Memory) RememberPeaks(measured *Peaks) error {
	if len(measured.byJob) == 0 {
		return nil
	}
	all := m.RecallPeaks()
	for k, peak := range measured.byJob {
		all.add(k, peak)
	}
	latestFirst := func(a, b key) int { return all.byJob[b].End.Compare(all.byJob[a].End) }
	keys := slices.SortedFunc(maps.Keys(all.byJob), latestFirst)
	var data []byte
	for _, k := range keys[:min(len(keys), mostRemembered)] {
		peak := all.byJob[k]
		for _, word := range [...]uint64{uint64(k), uint64(peak.Bytes), uint64(peak.End.UnixNano())} {
			data = binary.BigEndian.AppendUint64(data, word)
		}
	}
	return m.dir.Write(m.peaksName(), data)
}

func (m Memory) peaksName() string { return "peaks-of-" + m.name }
