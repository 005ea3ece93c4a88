//go:build (amd64 || arm64) && !purego

package proc

import (
	"sync"
	"sync/atomic"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/taskq/taskq/internal/exec/signals"
)

// systemCall is one step of a child. Unless it is optional, any result but want
// ends the child.
type systemCall struct {
	number   uintptr
	args     [4]argument
	want     uintptr
	optional bool
}

// argument has one of its fields set, and the assembly passes their sum. They
// are apart so that Go knows an address for one, and keeps it valid.
type argument struct {
	value   uintptr
	address unsafe.Pointer
}

func valueArg(value uintptr) argument { return argument{value: value} }

func addressArg[T any](address *T) argument { return argument{address: unsafe.Pointer(address)} }

func call(number uintptr, args ...argument) systemCall {
	c := systemCall{number: number}
	copy(c.args[:], args)
	return c
}

func (c systemCall) giving(want uintptr) systemCall {
	c.want = want
	return c
}

// cloning is one way to make a child that shares our memory.
type cloning struct {
	call systemCall
	// prologue is how the child's script begins, with all signals blocked.
	prologue func() []systemCall
}

// cloneArguments is the first version of the kernel's struct clone_args.
type cloneArguments struct{ flags, _, _, _, exitSignal, _, _, _ uint64 }

const vforkFlags = unix.CLONE_VM | unix.CLONE_VFORK

var clearingHandlers = cloneArguments{flags: vforkFlags | unix.CLONE_CLEAR_SIGHAND, exitSignal: uint64(unix.SIGCHLD)}

// clones lists the better way first. Go's signal handlers must not run in the
// child, and clone3 drops them all at once. Linux before 5.5, emulators and some
// containers refuse it, and there the child makes a call for each signal.
var clones = sync.OnceValue(func() [2]cloning {
	return [2]cloning{
		{
			call(unix.SYS_CLONE3, addressArg(&clearingHandlers), valueArg(unsafe.Sizeof(clearingHandlers))),
			sync.OnceValue(detachCalls),
		},
		{
			call(unix.SYS_CLONE, valueArg(vforkFlags|uintptr(unix.SIGCHLD))),
			sync.OnceValue(func() []systemCall { return append(detachCalls(), dropHandlers()...) }),
		},
	}
})

// cloneInUse is an index of clones.
var cloneInUse atomic.Int32

func detachCalls() []systemCall {
	script := []systemCall{
		call(unix.SYS_SETPGID, valueArg(0), valueArg(0)),
		call(unix.SYS_PRCTL, valueArg(unix.PR_SET_PDEATHSIG), valueArg(uintptr(unix.SIGKILL))),
	}
	// Ignoring a signal drops one that is pending, which was meant for taskq.
	for _, sig := range []syscall.Signal{unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU} {
		if !signals.IsIgnored(sig) {
			script = append(script, setAction(sig, &ignoreAction), setAction(sig, &defaultAction))
		}
	}
	return script
}

func dropHandlers() (script []systemCall) {
	for sig := syscall.Signal(1); sig <= lastSignal; sig++ {
		if sig != unix.SIGKILL && sig != unix.SIGSTOP && !signals.IsIgnored(sig) {
			script = append(script, setAction(sig, &defaultAction))
		}
	}
	return script
}

// signalAction is the kernel's struct sigaction.
type signalAction struct{ handler, _, _, _ uintptr }

var defaultAction, ignoreAction = signalAction{handler: 0}, signalAction{handler: 1}

func setAction(sig syscall.Signal, action *signalAction) systemCall {
	return call(unix.SYS_RT_SIGACTION,
		valueArg(uintptr(sig)), addressArg(action), valueArg(0), valueArg(signalSetSize))
}
