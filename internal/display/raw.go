package display

import (
	"io"
	"io/fs"

	"github.com/taskq/taskq/internal/job"
)

// rawWriters are taskq's own stdout and stderr, which a job gets as they are.
func (o *Output) rawWriters(j *job.Job) (out, errs io.Writer) {
	// Output that is saved, comes from a pty or may have to wait passes through taskq.
	if o.options.Saved != nil || j.TTY || o.console.mayBeLent {
		return relay{o.console, stdout}, relay{o.console, stderr}
	}
	if !o.shielding.Load() {
		return o.options.Stdout, o.options.Stderr
	}
	if o.console.shared {
		return o.shielded(stdout), nil
	}
	return o.shielded(stdout), o.shielded(stderr)
}

// Shield keeps a reader that goes away from ending any later command by SIGPIPE.
// Only in raw mode could it, and there it costs a copy of the output.
func (o *Output) Shield() {
	o.shielding.Store(true)
	o.rawPipe.stop()
}

func (o *Output) shielded(s stream) io.Writer {
	file := o.console.outlets[s].file
	if info, err := file.Stat(); err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
		return file
	}
	return relay{o.console, s}
}

// relay passes bytes on unchanged. The console reports its own errors.
type relay struct {
	console *console
	stream  stream
}

func (r relay) Write(chunk []byte) (int, error) {
	r.console.Lock()
	defer r.console.Unlock()
	r.console.write(r.stream, chunk)
	return len(chunk), nil
}
