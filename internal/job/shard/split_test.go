package shard

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/taskq/taskq/internal/job"
	"github.com/taskq/taskq/internal/job/timings"
)

func took(d time.Duration) timings.Sample {
	start := time.Unix(0, 0)
	return timings.Sample{Start: start, End: start.Add(d), Succeeded: true}
}

// randomRun has named jobs with needs, unnamed ones that repeat, and timings for none, some or all.
func randomRun(random *rand.Rand) (jobs []job.Job, past *timings.Table) {
	var names []string
	past = &timings.Table{}
	timed := random.IntN(3)
	for i := range random.IntN(40) {
		j := job.Job{Cmd: fmt.Sprint("echo ", random.IntN(5))}
		if random.IntN(4) > 0 {
			for _, need := range random.Perm(len(names))[:min(random.IntN(3), len(names))] {
				j.Needs = append(j.Needs, names[need])
			}
			j.Name = fmt.Sprint("job-", i)
			names = append(names, j.Name)
		}
		if random.IntN(2) < timed {
			past.Add(&j, took(time.Duration(random.IntN(4))*time.Second))
		}
		jobs = append(jobs, j)
	}
	return jobs, past
}

func all(jobs []job.Job) job.View { return job.NewGraph(jobs).All() }

func titles(share Share) (titles []string) {
	for _, e := range share.Jobs {
		titles = append(titles, e.Title())
	}
	slices.Sort(titles)
	return titles
}

func TestShardsAreAPartition(t *testing.T) {
	t.Parallel()
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		jobs, past := randomRun(random)
		shuffled := slices.Clone(jobs)
		random.Shuffle(len(jobs), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
		count, runs, neededAnywhere := 1+random.IntN(6), make([]int, len(jobs)), map[string]bool{}
		for _, j := range jobs {
			for _, need := range j.Needs {
				neededAnywhere[need] = true
			}
		}
		fingerprint := Part{1, count}.Take(all(jobs), past).Fingerprint
		for index := 1; index <= count; index++ {
			share, elsewhere := Part{index, count}.Take(all(jobs), past), Part{index, count}.Take(all(shuffled), past)
			if share.Fingerprint != fingerprint || elsewhere.Fingerprint != fingerprint ||
				!slices.Equal(titles(share), titles(elsewhere)) {
				t.Fatalf("seed %d: part %d depends on more than the jobs and the timings", seed, index)
			}
			var needs, needed []string
			for _, e := range share.Jobs {
				i := e.ID
				runs[i]++
				needs = append(needs, jobs[i].Needs...)
				if neededAnywhere[jobs[i].Name] {
					needed = append(needed, jobs[i].Name)
				}
			}
			slices.Sort(needs)
			slices.Sort(needed)
			if !slices.Equal(slices.Compact(needs), needed) {
				t.Fatalf("seed %d: part %d needs %v, and brings %v", seed, index, needs, needed)
			}
		}
		for i, j := range jobs {
			if runs[i] == 0 || runs[i] > 1 && !neededAnywhere[j.Name] {
				t.Fatalf("seed %d: %s is in %d parts", seed, j.Title(), runs[i])
			}
		}
	}
}

func TestPartsAreBalancedByTimeOrElseByCount(t *testing.T) {
	t.Parallel()
	var jobs []job.Job
	past := &timings.Table{}
	for i, seconds := range []time.Duration{1, 1, 6, 1, 1, 2} {
		jobs = append(jobs, job.Job{Name: fmt.Sprint(i), Cmd: "true"})
		past.Add(&jobs[i], took(seconds*time.Second))
	}
	byTime, byCount := Part{1, 2}.Take(all(jobs), past), Part{1, 2}.Take(all(jobs), nil)
	if !slices.Equal(titles(byTime), []string{"2"}) || !slices.Equal(titles(byCount), []string{"0", "2", "4"}) {
		t.Errorf("by time %v, by count %v", titles(byTime), titles(byCount))
	}
	fingerprints := map[string]bool{}
	for _, share := range []Share{
		byTime, byCount, Part{1, 3}.Take(all(jobs), nil), Part{1, 2}.Take(all(jobs[1:]), nil),
	} {
		fingerprints[share.Fingerprint] = true
	}
	if len(fingerprints) != 4 {
		t.Errorf("four splits have the fingerprints %v", fingerprints)
	}
}
