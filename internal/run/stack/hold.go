package stack

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"slices"
)

// Owners returns the other runs that have the service as their own. One that is suspended serves nobody.
func Owners(s Service) []Run {
	runs, _ := Others(s.Jobfile)
	return slices.DeleteFunc(runs, func(r Run) bool { return r.StateOf(s) == "" })
}

// Hold reports whether the service was ready and had the key. If so, it calls held, and returns when the
// service is no longer ready, or ctx ends. log gets its latest output before held is called, and then what follows.
func (r *Run) Hold(ctx context.Context, s Service, key string, log io.Writer, held func()) bool {
	conn, err := r.send(request{hold, s.Name, key})
	if err != nil {
		return false
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	answer := bufio.NewReader(conn)
	var latest []byte
	if line, err := answer.ReadBytes('\n'); err != nil || json.Unmarshal(line, &latest) != nil {
		return false
	}
	_, _ = log.Write(latest) // Its errors are its own to report.
	held()
	_, _ = io.Copy(log, answer) // However it ends, the service is no longer held.
	return true
}

// hold answers only if the service is ready and has the key: with its latest
// output as a line of JSON, and then with what follows, until that attempt has ended.
func (t *Table) hold(ctx context.Context, r *row, key string, w io.Writer) {
	t.mu.Lock()
	isHeld, starts := r.state() == Ready && r.key == key && key != "", r.starts
	chunk, sent := r.latestAfter(0)
	t.mu.Unlock()
	if !isHeld || json.NewEncoder(w).Encode(chunk) != nil {
		return
	}
	for isHeld && ctx.Err() == nil {
		t.await(ctx, func() bool {
			isHeld = r.state() == Ready && r.starts == starts
			chunk, sent = r.latestAfter(sent)
			return len(chunk) > 0 || !isHeld
		})
		if _, err := w.Write(chunk); err != nil {
			return
		}
	}
}

// latestAfter returns the output that follows so many bytes, or the last lines of it, and where it ends.
func (r *row) latestAfter(sent int) (chunk []byte, end int) {
	chunk = r.log[max(sent-r.dropped, 0):]
	if len(chunk) > jobLog {
		_, chunk, _ = bytes.Cut(chunk[len(chunk)-jobLog:], []byte("\n"))
	}
	return bytes.Clone(chunk), r.dropped + len(r.log)
}
