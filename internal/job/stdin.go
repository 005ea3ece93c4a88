package job

import "io"

// Stdin is what a job reads on its standard input.
type Stdin interface {
	// Open returns a reader from the beginning, for one attempt.
	Open() io.Reader
	// Size is the number of bytes.
	Size() int64
	// Digest stands for the contents, from run to run.
	Digest() string
	// String tells a person where the bytes come from.
	String() string
	// Release follows the job's last attempt.
	Release()
}
