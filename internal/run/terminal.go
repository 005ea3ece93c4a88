package run

import (
	"context"
	"os"
	"syscall"

	"golang.org/x/term"

	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/runner"
)

// terminalResource is what interactive jobs take turns with. No user can give a
// resource this name.
const terminalResource = "the terminal"

// terminalStage gives a job the terminal that it asks for.
func terminalStage(r *run) Stage {
	applies := func(j *job.Job) bool { return j.Interactive || j.TTY && r.isLocal() }
	return Stage{applies, func(ctx context.Context, a *Attempt) runner.Result {
		switch j, streams := a.Node.Job, &a.Streams; {
		case streams.Terminal != nil: // The full-screen view has given it one.
		case j.Interactive:
			streams.Foreground, streams.Stdout, streams.Stderr = true, os.Stdout, os.Stderr
			defer r.output.Lend(j)()
			jobsAreOnStdin := r.Input.Path == "" && !term.IsTerminal(syscall.Stdin)
			if !jobsAreOnStdin {
				streams.Stdin = os.Stdin
			} else if keyboard, err := os.OpenFile("/dev/tty", os.O_RDWR, 0); err == nil {
				streams.Stdin = keyboard
				defer keyboard.Close()
			}
		default:
			streams.Terminal = new(proc.Terminal)
			defer r.output.FollowWindow(j, streams.Terminal.Resize)()
		}
		return a.Next(ctx)
	}}
}
