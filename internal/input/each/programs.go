package each

import (
	"path"
	"strings"
)

// What well-known programs do with their arguments.
const (
	// wrappers start the program that their arguments name, and pass the rest on unchanged.
	wrappers = "apptainer builtin busybox caffeinate chroot chrt command doas docker env exec find flock gtimeout ionice kubectl nice " +
		"nohup nsenter numactl podman setsid singularity srun stdbuf strace sudo taskset time timeout unshare xargs"
	// joiners make one text of their arguments, for a shell to read.
	joiners = "adb eval mosh parallel rsh screen ssh su tmux watch"
	// textPrograms take patterns or any other text, and run none of it.
	textPrograms = "ack ag echo egrep fgrep grep pgrep printf rg tr zgrep"
	// bracePrograms have a language of their own in which braces mean something.
	bracePrograms = "ack ag awk egrep expr find gawk git grep jq mawk node perl pgrep php pwsh python python3 rename rg ruby sed yq zgrep"
	// placeholderPrograms have placeholders of their own.
	placeholderPrograms = "fd fdfind fzf hyperfine parallel rush taskq xargs"
)

// isOneOf reports whether program, which may be a path, is among the names in list.
func isOneOf(program, list string) bool {
	base := path.Base(program)
	for name := range strings.FieldsSeq(list) {
		if name == base {
			return true
		}
	}
	return false
}
