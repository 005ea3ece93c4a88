package signals

import (
	"syscall"
	"unsafe"
)

// IsIgnored asks the kernel. Go's signal.Ignored does not know of a TSTP that was
// inherited as ignored, as it is within $(...).
func IsIgnored(sig syscall.Signal) bool {
	const ignore, signalSetSize = 1, 8
	var action struct{ handler, _, _, _, _ uintptr } // the kernel's struct sigaction
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION,
		uintptr(sig), 0, uintptr(unsafe.Pointer(&action)), signalSetSize, 0, 0)
	return action.handler == ignore
}
