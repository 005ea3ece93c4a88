package record

import (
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

func hashJob(salt string, j *job.Job) string { return j.Digest(salt, job.Logged).String() }

// copyCounter numbers the jobs that share a hash.
type copyCounter map[string]int

func (c copyCounter) next(hash string) identity {
	c[hash]++
	return identity{hash, c[hash]}
}
