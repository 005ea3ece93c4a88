//go:build !linux

package proc

import (
	"os"
	"syscall"
	"time"

	"github.com/taskq/taskq/runner"
)

const argumentLimit = "`getconf ARG_MAX` bytes for a command and its environment"

const getTermios, setTermios = syscall.TIOCGETA, syscall.TIOCSETA

func dieWithParent(*syscall.SysProcAttr) {}

// openPipe holds off forks, since macOS cannot open a pipe as close-on-exec.
func openPipe(ends []int) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := syscall.Pipe(ends); err != nil {
		return err
	}
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])
	return nil
}

func namelessFile() (*os.File, error) { return unlinkedTempFile() }

// awaitBriefly leaves every child to the reaper: there is no pidfd to wait on.
func (*child) awaitBriefly(time.Duration) (exited bool) { return false }

func (*child) resizePipes(int) (ok bool) { return false }

func resizePipe(int, int) (ok bool) { return false }

// scanner finds no strays, since there is no /proc to look in.
type scanner struct{ running func() []tree }

func (*scanner) scan(t *tree, _ time.Time) (alive bool) { return signalGroup(t.group, 0) }

func freeProcesses() int { return processLimit() }

// sampler reads nothing, since there is no /proc to look in.
type sampler struct{}

func (*sampler) read([]*meter, func(*meter) bool) (map[*meter]runner.Usage, time.Duration) {
	return nil, time.Hour
}
