package run

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/taskq/taskq/internal/display/spool"
	"github.com/taskq/taskq/internal/run/uptodate"
	"github.com/taskq/taskq/internal/text/ci"
	"github.com/taskq/taskq/runner"
)

// mostRemembered is how much of a stream is kept in .taskq, or in the cache.
const mostRemembered = 8 << 20

// recording is a copy of what an attempt writes to one stream, from which a later run prints that again.
type recording struct {
	to    io.Writer
	limit int64

	mu   sync.Mutex
	size int64
	// lost is set once the copy has been given up.
	lost   bool
	copied spool.Spool
}

// startRecording puts a recording in front of the stream. Past limit bytes, it only counts. Call discard on it.
func (r *run) startRecording(stream *io.Writer, limit int64) *recording {
	rec := &recording{to: *stream, limit: limit, copied: r.spools.New()}
	*stream = rec
	return rec
}

func (r *recording) Write(data []byte) (int, error) {
	r.mu.Lock()
	r.size += int64(len(data))
	if !r.lost && (r.size > r.limit || r.copied.Add(data) != nil) {
		r.lost = true
		r.copied.Discard()
	}
	r.mu.Unlock()
	return r.to.Write(data)
}

// drain hands over the copy, once the attempt has ended.
func (r *recording) drain(emit func([]byte)) error { return r.copied.Drain(emit, nil) }

func (r *recording) discard() { r.copied.Discard() }

// withoutSecrets is drain for a copy that others may see, since .taskq is often part of a CI cache.
// It takes a nil recording for an empty one.
func (r *recording) withoutSecrets(env []string, hasStderr bool) uptodate.Stdout {
	if r == nil || r.size == 0 {
		return uptodate.Stdout{}
	}
	var all strings.Builder
	if r.lost || r.drain(func(data []byte) { all.Write(data) }) != nil {
		return uptodate.Stdout{Lost: true}
	}
	var secrets ci.Secrets
	secrets.AddEnv(append(os.Environ(), env...))
	if text := all.String(); secrets.Learn([]byte(text)) || secrets.Mask(text) != text {
		return uptodate.Stdout{Lost: true}
	}
	return uptodate.Stdout{Text: all.String(), HasStderr: hasStderr}
}

// printAgain ends an attempt that need not run, by printing what an earlier one did.
func printAgain(a *Attempt, write func(stdout io.Writer) error) runner.Result {
	if err := write(a.Streams.Stdout); err != nil {
		return failure(fmt.Errorf("its output could not be printed again: %w", err))
	}
	return runner.Result{Status: runner.OK, UpToDate: true}
}

// printing returns the write of printAgain for a copy that is in memory.
func printing(text string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := strings.NewReader(text).WriteTo(w) // Unlike WriteString, it makes no empty write.
		return err
	}
}
