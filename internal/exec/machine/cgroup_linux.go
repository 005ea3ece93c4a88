package machine

import (
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// ControlGroups returns the directories whose limits of one controller apply to
// this process, the innermost first. Version 2 of cgroups has one hierarchy,
// and version 1 has one for each controller.
func ControlGroups(root fs.FS, controller string) (dirs []string) {
	memberships, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(memberships)) {
		_, membership, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(membership, ":")
		if controllers != "" && !slices.Contains(strings.Split(controllers, ","), controller) {
			continue
		}
		// A container may see its own group as the top, so every level is listed.
		top := path.Join("sys/fs/cgroup", controllers)
		for dir := path.Join(top, group); strings.HasPrefix(dir, top); dir = path.Dir(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// Number reads the number that a file begins with. It reports false if there
// is none, as in a limit of "max".
func Number(root fs.FS, name string) (int64, bool) { return numberAfter(root, name, "") }

// numberAfter reads the number that follows a label at the start of a line.
func numberAfter(root fs.FS, name, label string) (int64, bool) {
	text, _ := fs.ReadFile(root, name)
	_, rest, _ := strings.Cut("\n"+string(text), "\n"+label)
	for field := range strings.FieldsSeq(rest) {
		n, err := strconv.ParseInt(field, 10, 64)
		return n, err == nil
	}
	return 0, false
}
