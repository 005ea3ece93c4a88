package jobfile

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/job"
)

// programName is a word by which to know a command: its first program but for cd and the like.
func programName(command string) string {
	for simple := range strings.FieldsFuncSeq(command, func(r rune) bool { return strings.ContainsRune(";&|()", r) }) {
		words := slices.DeleteFunc(strings.Fields(simple), func(word string) bool { return strings.Contains(word, "=") })
		if len(words) == 0 || slices.Contains([]string{"cd", "test", "[", ".", "source", "sleep"}, words[0]) {
			continue
		}
		name, _ := cutWhile(path.Base(strings.Trim(words[0], `"'`)), func(r rune) bool { return r <= '~' && (isNameCharacter(r) || r == '-') })
		return cmp.Or(fmt.Sprintf("%.30s", strings.TrimLeft(name, "-")), "cron")
	}
	return "cron"
}

// nameCronJobs adds to each job's name a digest of its own line, so that its place
// in the file does not count. Lines that are alike are told apart by their variables.
func nameCronJobs(jobs []job.Job) {
	digest := func(parts ...string) string {
		sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
		return fmt.Sprintf("-%x", sum[:4])
	}
	alike := map[string]int{}
	for i := range jobs {
		jobs[i].Name += digest(jobs[i].Cron, jobs[i].Cmd)
		alike[jobs[i].Name]++
	}
	copies := map[string]int{}
	for i := range jobs {
		j := &jobs[i]
		if alike[j.Name] == 1 {
			continue
		}
		j.Name += digest(slices.Sorted(slices.Values(j.Env))...)
		copies[j.Name]++
		if n := copies[j.Name]; n > 1 {
			j.Name += fmt.Sprint("-", n)
		}
	}
}
