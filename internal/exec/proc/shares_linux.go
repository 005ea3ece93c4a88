package proc

import (
	"fmt"
	"maps"
	"os"
	"strconv"
	"strings"
	"time"
)

// To give a process's share, the kernel visits each of its pages. The rest is some hundreds of times what that
// takes, but for a first few gigabytes, so that a job which grows quickly is not missed.
const restPerShare, restPerMebibyte, restForgiven = 30 * time.Millisecond, 3 * time.Millisecond, 5 * time.Second

// shares finds the memory of trees whose processes may share pages, as they do after a fork. Resident
// sizes are cheap, but count such a page many times. Proportional ones are read only where that matters.
type shares struct {
	last map[*meter]shareReading
	// rested is when the readings so far will have been made up for.
	rested time.Time
}

// shareReading is the sum of a tree's proportional sizes, and that of its resident sizes at the time.
type shareReading struct {
	proportional, resident int64
	expires                time.Time
}

// residence is what the resident sizes say of a tree's memory, which lies between largest and sum.
type residence struct{ largest, likely, sum int64 }

func readResidence(pids []int) (r residence) {
	var mostOfFiles int64
	for _, pid := range pids {
		own, ofFiles := readMemory(pid)
		r.largest, r.sum = max(r.largest, own+ofFiles), r.sum+own+ofFiles
		r.likely, mostOfFiles = r.likely+own, max(mostOfFiles, ofFiles)
	}
	r.likely += mostOfFiles // Libraries are mostly the same in all of a tree's processes.
	return r
}

// exceeds reports whether a size is noticeably above another.
func exceeds(size, other int64) bool { return size-other > max(8<<20, other/20) }

// memoryOf may give too little for a tree that is below its peak, unless it is asked about.
func (s *shares) memoryOf(m *meter, pids []int, isAsked bool) int64 {
	r, last, now := readResidence(pids), s.last[m], time.Now()
	switch {
	case !exceeds(r.sum, r.largest):
		return r.likely
	case isAsked:
	case !exceeds(r.sum, m.peak):
		return r.largest
	case !exceeds(r.sum, last.resident) && !exceeds(last.resident, r.sum) && now.Before(last.expires):
		return max(last.proportional, r.largest)
	}
	// A write to a page that a fork had shared changes no resident size, so no reading holds for ever.
	last = shareReading{resident: r.sum, expires: now.Add(max(time.Second, now.Sub(m.started)/4))}
	for _, pid := range pids {
		last.proportional += readShare(pid)
	}
	if s.rested.Before(now) {
		s.rested = now
	}
	if !isAsked {
		s.rested = s.rested.Add(time.Duration(len(pids))*restPerShare + time.Duration(r.sum>>20)*restPerMebibyte)
	}
	if exceeds(r.sum, readResidence(pids).sum) { // The share of one that has ended may have been counted again.
		return r.largest
	}
	s.last[m] = last
	return max(last.proportional, r.largest)
}

// keepOnly comes before each sample, and forgets the trees that have ended.
func (s *shares) keepOnly(trees map[*meter][]int) {
	if s.last == nil {
		s.last = map[*meter]shareReading{}
	}
	maps.DeleteFunc(s.last, func(m *meter, _ shareReading) bool { return trees[m] == nil })
}

func (s *shares) rest() time.Duration { return max(time.Until(s.rested), restForgiven) - restForgiven }

// readShare gives the resident size of a process whose share is not shown, such as another user's.
func readShare(pid int) int64 {
	rollup, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/smaps_rollup")
	_, rest, _ := strings.Cut(string(rollup), "\nPss:")
	var kibibytes int64
	if _, err := fmt.Sscan(rest, &kibibytes); err == nil {
		return kibibytes << 10
	}
	own, ofFiles := readMemory(pid)
	return own + ofFiles
}
