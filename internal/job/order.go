package job

// Order says which of the ready jobs of one priority starts first.
type Order string

// The orders. The zero value means FirstInFirstOut.
const (
	FirstInFirstOut Order = "fifo"
	// LongestFirst goes by the longest remaining path, from past durations.
	LongestFirst Order = "longest"
)
