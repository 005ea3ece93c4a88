//go:build (amd64 || arm64) && !purego

package proc

import (
	"cmp"
	"math"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	signalSetSize, lastSignal = 8, 64

	// The assembly sees only this package's constants.
	sysExit        = unix.SYS_EXIT
	sysGetpid      = unix.SYS_GETPID
	sysSigprocmask = unix.SYS_RT_SIGPROCMASK
	setMask        = unix.SIG_SETMASK
)

// sharedMemory is memory that both sides of a vfork use.
type sharedMemory struct {
	// clone is the call that makes the child, with no stack of its own.
	clone systemCall
	// mask is exchanged with the thread's signal mask until vfork returns.
	mask uint64
	// row gets the child's pid, in decimal, before the script runs.
	row [rowWidth]byte
	// errno is set by a child that ends without an exec.
	errno syscall.Errno
}

// vfork starts a child that shares our memory and makes the calls of script, the
// last of which must be an exec, and not optional. It returns once the child has
// executed or ended.
//
//go:noescape
func vfork(script *systemCall, shared *sharedMemory) (pidOrErrno int)

// spawnListsChild says that spawn has the child write its own row of the group table.
const spawnListsChild = true

// spawn starts the first of choices that can be executed. The child tries them
// itself, since under an emulator such as QEMU its errno never reaches us. It
// also fills its own row, so that no moment finds it unguarded: until the exec
// it holds the guardian's pipe, which keeps the guardian asleep.
func (l *Launcher) spawn(choices []program, attr *syscall.ProcAttr, row int, tag string) (pid int, err error) {
	dir, dirErr := syscall.BytePtrFromString(attr.Dir)
	env, envErr := syscall.SlicePtrFromStrings(attr.Env)
	if err := cmp.Or(dirErr, envErr); err != nil {
		return 0, err
	}
	shared := &sharedMemory{mask: math.MaxUint64, row: rowOf(tree{tag: tag})}

	start := clones()[cloneInUse.Load()]
	shared.clone = start.call
	script := append(make([]systemCall, 0, 24), start.prologue()...)
	if !l.groups.unwritable.Load() {
		const width = uintptr(rowWidth)
		table, offset := valueArg(l.groups.file.Fd()), valueArg(uintptr(row)*width)
		write := call(unix.SYS_PWRITE64, table, addressArg(&shared.row), valueArg(width), offset)
		script = append(script, write.giving(width))
	}
	if attr.Dir != "" {
		script = append(script, call(unix.SYS_CHDIR, addressArg(dir)))
	}
	files, copies, err := withoutClashes(attr.Files)
	defer closeAll(copies)
	if err != nil {
		return 0, err
	}
	script = appendMoves(script, files)
	if l.fileLimit != nil {
		setLimit := call(unix.SYS_SETRLIMIT, valueArg(unix.RLIMIT_NOFILE), addressArg(l.fileLimit))
		setLimit.optional = true
		script = append(script, setLimit)
	}
	script = append(script,
		call(sysSigprocmask, valueArg(setMask), addressArg(&shared.mask), valueArg(0), valueArg(signalSetSize)))
	for i, choice := range choices {
		words, err := syscall.SlicePtrFromStrings(append([]string{choice.path}, choice.argv...))
		if err != nil {
			return 0, err
		}
		exec := call(unix.SYS_EXECVE, addressArg(words[0]), addressArg(&words[1]), addressArg(&env[0]))
		exec.optional = i < len(choices)-1
		script = append(script, exec)
	}

	pid = vfork(&script[0], shared)
	if pid < 0 && start.call.number == unix.SYS_CLONE3 && scarceResource(syscall.Errno(-pid)) == "" {
		cloneInUse.Store(1)
		return l.spawn(choices, attr, row, tag)
	}
	if pid < 0 {
		return 0, syscall.Errno(-pid)
	}
	if shared.errno != 0 {
		awaitChild(pid)
		return 0, shared.errno
	}
	return pid, nil
}

// withoutClashes returns files with a copy in place of each descriptor that the
// child would overwrite before it has moved it, as in a swap. The moves are made
// from the lowest number up. The caller closes the copies.
func withoutClashes(files []uintptr) (safe []uintptr, copies []int, err error) {
	safe = files
	for to, from := range files {
		overwritten := from < uintptr(to) && files[from] != from && files[from] != inherited
		if !overwritten {
			continue
		}
		above, err := unix.FcntlInt(from, unix.F_DUPFD_CLOEXEC, len(files))
		if err != nil {
			return nil, copies, err
		}
		safe = slices.Clone(safe)
		safe[to], copies = uintptr(above), append(copies, above)
	}
	return safe, copies, nil
}

// appendMoves adds the calls that give each of files the number of its index.
func appendMoves(script []systemCall, files []uintptr) []systemCall {
	for to, from := range files {
		switch from {
		case inherited:
		case uintptr(to): // dup3 refuses this, so close-on-exec is cleared by hand.
			script = append(script, call(unix.SYS_FCNTL, valueArg(from), valueArg(unix.F_SETFD), valueArg(0)))
		default:
			script = append(script, call(unix.SYS_DUP3, valueArg(from), valueArg(uintptr(to))).giving(uintptr(to)))
		}
	}
	return script
}

// inheritedFileLimit is `ulimit -n` as it was before Go raised ours, or nil. Only
// ForkExec knows that value, and it has given it to the guardian.
func inheritedFileLimit(guardian *helper) *unix.Rlimit {
	var limit unix.Rlimit
	if unix.Prlimit(guardian.pid, unix.RLIMIT_NOFILE, nil, &limit) != nil {
		return nil
	}
	return &limit
}

// holdStarts locks starting after a Ctrl-Z.
func (l *Launcher) holdStarts() { l.starting.Lock() }
