package worker

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"syscall"

	"github.com/taskq/taskq/internal/job"
)

// units are those that one job holds, against all the workers of this machine.
type units struct {
	positions map[string][]int
	locks     []io.Closer
}

// holdUnits returns nil unless all are free. A job that names no resource gets one unit of each.
func holdUnits(resources job.Resources, uses map[string]int) *units {
	held := &units{positions: map[string][]int{}}
	for name, all := range resources {
		wanted := uses[name]
		if len(uses) == 0 {
			wanted = 1
		}
		for i := 0; i < len(all) && len(held.positions[name]) < wanted; i++ {
			if lock, err := lockUnit(lockName(name, all, i)); err == nil {
				held.positions[name], held.locks = append(held.positions[name], i), append(held.locks, lock)
			}
		}
		if len(held.positions[name]) < wanted {
			held.release()
			return nil
		}
	}
	return held
}

func (u *units) release() {
	for _, lock := range u.locks {
		lock.Close()
	}
	u.locks = nil
}

// lockName tells the occurrences of a unit apart, since one that is listed twice serves two jobs.
func lockName(resource string, all []string, position int) string {
	occurrence := 0
	for _, earlier := range all[:position] {
		if earlier == all[position] {
			occurrence++
		}
	}
	unit := fmt.Appendf(nil, "%s=%s,%d", resource, all[position], occurrence)
	return fmt.Sprintf("taskq-unit-%.12x", sha256.Sum256(unit))
}

// lockUnit takes a lock that ends with the process. On Linux it is a socket's abstract
// name, which a private /tmp does not hide.
func lockUnit(name string) (io.Closer, error) {
	if runtime.GOOS == "linux" {
		return net.ListenUnixgram("unixgram", &net.UnixAddr{Name: "@" + name})
	}
	file, err := os.OpenFile("/tmp/"+name, os.O_RDONLY|os.O_CREATE|syscall.O_NOFOLLOW, 0o644)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
