package ui

// How much of the jobs' output is kept to scroll back through.
const (
	mostLines                     = 10_000
	mostBytes, leastBytes         = 1 << 20, 8 << 10 // for each job
	bytesForAllJobs, bytesPerLine = 16 << 20, 16     // A line costs that much besides its text.
)

// historyShare is how many bytes of history each of so many jobs may have.
func historyShare(jobs int) int { return min(max(bytesForAllJobs/jobs, leastBytes), mostBytes) }

// history is the lines that have left a job's screen, as text with its styles.
// The emulator has a scrollback of its own, but that takes 100 bytes a character.
type history struct {
	lines []string
	// first numbers lines[0] among all there have been, so a line keeps its number.
	first       int
	size, limit int
}

func (h *history) add(line string) {
	h.lines, h.size = append(h.lines, line), h.size+len(line)+bytesPerLine
	for len(h.lines) > mostLines || h.size > max(h.limit, leastBytes) {
		h.size -= len(h.lines[0]) + bytesPerLine
		h.lines[0] = ""
		h.lines = h.lines[1:]
		h.first++
	}
}
