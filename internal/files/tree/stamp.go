package tree

import "time"

// Stamp is what the system changes when a file is written. Times are in Unix nanoseconds.
type Stamp struct {
	Size, Modified, Changed int64
	Inode                   uint64
}

// IsSettled reports whether a write after now must change the stamp. File times
// move in steps: of a few milliseconds, or on some file systems of one or two seconds.
func (s Stamp) IsSettled(now time.Time) bool {
	step := 50 * time.Millisecond
	if s.Changed%int64(time.Second) == 0 {
		step += 2 * time.Second
	}
	return max(s.Modified, s.Changed) < now.Add(-step).UnixNano()
}
