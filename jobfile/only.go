package jobfile

import (
	"fmt"
	"strings"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/text/hint"
)

// Only returns the jobs that match a glob and all that they need, in their
// order. A glob is matched against a job's name, its matrix's name or, if it
// has no name, its command; * matches a slash too. A glob that matches nothing
// is an error. With no globs, all jobs are returned.
func Only(jobs []job.Job, globs []string) ([]job.Job, error) {
	return Selection{Only: globs}.Select(jobs)
}

func matching(jobs []job.Job, glob string) ([]int, error) {
	var matches []int
	var names []string
	var malformed error
	for i := range jobs {
		j := &jobs[i]
		spellings := [...]string{j.Name, j.Matrix}
		if j.Name == "" {
			spellings = [...]string{j.Title(), strings.TrimSpace(j.Cmd)}
		}
		for _, name := range spellings {
			if name == "" {
				continue
			}
			names = append(names, name)
			ok, err := job.MatchName(glob, name)
			if ok {
				matches = append(matches, i)
			} else if err != nil {
				malformed = err
			}
		}
	}
	if matches != nil {
		return matches, nil
	}
	if malformed != nil {
		return nil, malformed
	}
	return nil, hint.Errorf(suggest(glob, names, "--dry-run lists the jobs that run, and --list all of a jobfile's"), "%w %q", ErrNoMatch, glob)
}

// suggest returns a hint that names the candidate closest to word, if one is close.
func suggest(word string, candidates []string, otherwise string) string {
	if closest := hint.Closest(word, candidates); closest != "" {
		return fmt.Sprintf("did you mean %q?", closest)
	}
	return otherwise
}
