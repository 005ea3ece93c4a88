package proc

import (
	"math/rand/v2"
	"strconv"
	"syscall"
	"time"
)

// tagVariable marks all that descend from one command, whichever group they join
// and whoever adopts them.
const tagVariable = "TASKQ_TREE"

// newTag returns tagWidth characters that can never be read as a number.
func newTag() string {
	const digits = tagWidth - 1
	const lowest = 1 << (4 * (digits - 1))
	return string(strconv.AppendUint(append(make([]byte, 0, tagWidth), 't'), lowest+rand.Uint64N(15*lowest), 16))
}

// tree is the processes of a running command.
type tree struct {
	group int
	tag   string
	// ownSession is set on a pty, where the kernel lets no TSTP stop the group.
	ownSession bool
	foreground *foreground
	// strays are those outside the group, as the last scan found them.
	strays []stray
}

// stray is a descendant in another group, such as what `timeout` or `setsid` runs.
type stray struct {
	pid int
	// started tells it from a later process with the same pid.
	started uint64
	// nested is set for a job of another taskq, which passes signals on itself.
	nested bool
}

// signal reaches each process once, so a scan must come first.
func (t *tree) signal(sig syscall.Signal) {
	signalGroup(t.group, sig)
	for _, s := range t.strays {
		if !s.nested {
			_ = syscall.Kill(s.pid, sig) // It may have ended.
		}
	}
}

func (t *tree) askToEnd(sig syscall.Signal) {
	t.signal(sig)
	t.signal(syscall.SIGCONT) // A stopped process acts on no other signal.
}

// awaitEmpty reports whether all its processes ended before giveUp did. It polls,
// as no call waits for processes that are not our children.
func (t *tree) awaitEmpty(scanner *scanner, giveUp <-chan struct{}) bool {
	since := time.Now()
	for pause := time.Millisecond; scanner.scan(t, since); pause = min(2*pause, 100*time.Millisecond) {
		since = time.Now()
		select {
		case <-time.After(pause):
		case <-giveUp:
			return false
		}
	}
	return true
}

// kill goes on until a scan finds no new stray, since one may fork as it is found.
func (t *tree) kill(scanner *scanner) {
	killed := map[stray]bool{}
	for foundNew := true; foundNew; {
		// The scan comes first: it finds some strays only through their parents.
		scanner.scan(t, time.Now())
		signalGroup(t.group, syscall.SIGKILL)
		foundNew = false
		for _, s := range t.strays {
			if !killed[s] && syscall.Kill(s.pid, syscall.SIGKILL) == nil {
				killed[s], foundNew = true, true
			}
		}
	}
}
