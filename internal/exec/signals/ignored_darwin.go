package signals

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// IsIgnored asks the kernel. Go's signal.Ignored does not know of a TSTP that was
// inherited as ignored, as it is within $(...).
func IsIgnored(sig syscall.Signal) bool {
	self, err := unix.SysctlKinfoProc("kern.proc.pid", os.Getpid())
	return err == nil && self.Proc.P_sigignore&(1<<(sig-1)) != 0
}
