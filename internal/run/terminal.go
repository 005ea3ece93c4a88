package run

import (
	"os"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/taskq/taskq/internal/exec/proc"
	"github.com/taskq/taskq/internal/job"
)

// terminalResource is what interactive jobs take turns with. No user can give a
// resource this name.
const terminalResource = "the terminal"

// connectTerminal gives the job the terminal that it asks for, if any, until release.
func (s *session) connectTerminal(j *job.Job, streams *proc.Streams) (release func()) {
	switch {
	case streams.Terminal != nil: // The full-screen view has given it one.
	case j.Interactive:
		return s.lendTerminal(j, streams)
	case j.TTY && s.config.Remote == nil:
		streams.Terminal = new(proc.Terminal)
		return s.output.FollowWindow(j, streams.Terminal.Resize)
	}
	return func() {}
}

func (s *session) lendTerminal(j *job.Job, streams *proc.Streams) (release func()) {
	streams.Foreground, streams.Stdout, streams.Stderr = true, os.Stdout, os.Stderr
	takeBack := s.output.Lend(j)
	jobsAreOnStdin := s.config.Output.Path == "" && !term.IsTerminal(syscall.Stdin)
	if !jobsAreOnStdin {
		streams.Stdin = os.Stdin
		return takeBack
	}
	keyboard, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return takeBack
	}
	streams.Stdin = keyboard
	return func() {
		keyboard.Close()
		takeBack()
	}
}

// hintAtTTY is for a service that has exited by itself. Some, such as Vite, do so
// as soon as their stdin ends.
func (s *session) hintAtTTY(service *job.Job, exit int, lasted time.Duration) {
	const atOnce, cannotRun = 3 * time.Second, 126
	if !service.TTY && s.view == nil && lasted < atOnce && exit >= 0 && exit < cannotRun {
		title, remedy := s.output.Title(service), "give it tty: true"
		if s.config.FromProcfile {
			remedy = "add --tty"
		}
		s.output.WarnOnce("tty "+title, title+" exited at once; if it needs a terminal or an open stdin, "+remedy)
	}
}
