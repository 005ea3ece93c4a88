package record

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/taskq/taskq/internal/job"
)

// identity is what makes a job the same one from run to run.
type identity struct {
	Hash string `json:"hash"`
	// Copy is the job's number among identical ones, from 1. It is zero where
	// counting them would have made a stream's memory grow.
	Copy int `json:"copy,omitempty"`
}

type identified struct {
	job *job.Job
	id  identity
}

// identify leaves the numbering of identical jobs to its caller.
func identify(salt string, jobs []*job.Job) []identified {
	all := make([]identified, len(jobs))
	for i, j := range jobs {
		all[i] = identified{j, identity{Hash: hashJob(salt, j)}}
	}
	return all
}

func jobsOf(all []identified) []*job.Job {
	jobs := make([]*job.Job, len(all))
	for i, one := range all {
		jobs[i] = one.job
	}
	return jobs
}

// hashJob is part of the log's format: any change to it reruns every job.
func hashJob(salt string, j *job.Job) string {
	cmd := j.Cmd
	if j.Argv != nil {
		cmd = "" // It is only a description, which a later version may word differently.
	}
	// Stable, because the last of two values for a variable is the one that counts.
	env := slices.SortedStableFunc(slices.Values(j.Env), func(a, b string) int {
		nameA, _, _ := strings.Cut(a, "=")
		nameB, _, _ := strings.Cut(b, "=")
		return strings.Compare(nameA, nameB)
	})
	lists := [][]string{{salt, j.Name, cmd, j.Dir, j.Shell}, j.Argv, env}
	// An option counts only where it is set, so that a new one changes no hash.
	for _, setting := range j.Settings() {
		if setting.HasEffect {
			lists = append(lists, append([]string{setting.Key}, setting.Values...))
		}
	}
	if j.Stdin != nil {
		lists = append(lists, []string{"stdin", j.Stdin.Digest()})
	}
	text := make([]byte, 0, 256)
	for _, list := range lists {
		text = binary.AppendUvarint(text, uint64(len(list)))
		for _, s := range list {
			text = append(binary.AppendUvarint(text, uint64(len(s))), s...)
		}
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}

// copyCounter numbers the jobs that share a hash.
type copyCounter map[string]int

func (c copyCounter) next(hash string) identity {
	c[hash]++
	return identity{hash, c[hash]}
}
