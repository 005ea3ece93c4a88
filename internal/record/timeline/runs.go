package timeline

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/taskq/taskq/internal/job/shard"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/phrase"
)

// Runs are the last runs of one or more logs, such as those of a split's parts.
type Runs []*Timeline

// Open reads the logs, and puts parts in their order.
func Open(paths []string) (Runs, error) {
	var runs Runs
	for _, path := range paths {
		t, err := open(path)
		if err != nil {
			return nil, err
		}
		runs = append(runs, t)
	}
	slices.SortStableFunc(runs, func(a, b *Timeline) int { return a.part().Index - b.part().Index })
	return runs, nil
}

func (r Runs) parts() Runs {
	return slices.DeleteFunc(slices.Clone(r), func(t *Timeline) bool { return t.setup.Shard == nil })
}

// CheckSplit refuses parts that do not belong together.
func (r Runs) CheckSplit() error {
	parts := r.parts()
	for _, t := range parts {
		if first := parts[0]; t.part().Fingerprint != first.part().Fingerprint {
			return hint.Errorf("give every part the same jobs, the same number of parts and the same --timings",
				"%s and %s are of different splits, so some jobs may have run in no part", first.path, t.path)
		}
	}
	return nil
}

// headline is such as "4 runs, with 400 jobs: 399 ok, 1 failed".
func (r Runs) headline() string {
	var jobs []*track
	for _, t := range r {
		jobs = append(jobs, t.jobs...)
	}
	text := fmt.Sprintf("%d runs, with %s: %s", len(r), phrase.Count(len(jobs), "job"), outcomes(jobs))
	return strings.TrimSuffix(text, ": ")
}

// headlines has a line for each run.
func (r Runs) headlines() (lines []string) {
	for _, t := range r {
		lines = append(lines, t.label()+": "+t.headline())
	}
	return lines
}

// findings are sentences on the runs' balance, and on whether they make a whole.
func (r Runs) findings() []string {
	var longest, sum time.Duration
	for _, t := range r {
		longest, sum = max(longest, t.length), sum+t.length
	}
	overMean := float64(longest) * float64(len(r)) / float64(max(sum, 1))
	findings := []string{fmt.Sprintf("The longest took %s, %.2f times the mean.", brief(longest), overMean)}
	parts := r.parts()
	if len(parts) == 0 {
		return findings
	}
	if r.CheckSplit() != nil {
		return append(findings, "The parts are of different splits: some jobs may have run in no part.")
	}
	for part, logs := range r.logsOfParts() {
		if logs > 1 {
			findings = append(findings, fmt.Sprintf("Part %s is here %d times.", part, logs))
		}
	}
	if missing := r.Missing(); len(missing) > 0 {
		return append(findings, "There is no log of "+strings.Join(missing, ", ")+".")
	}
	return append(findings, "Every part of the split has a log.")
}

// Missing returns the parts of the split that have no log, such as "2/4".
func (r Runs) Missing() (parts []string) {
	for part, logs := range r.logsOfParts() {
		if logs == 0 {
			parts = append(parts, part.String())
		}
	}
	return parts
}

// logsOfParts yields each part of the split, and how many of the runs are that part.
func (r Runs) logsOfParts() iter.Seq2[shard.Part, int] {
	logs, count := map[int]int{}, 0
	for _, t := range r.parts() {
		logs[t.part().Index]++
		count = min(t.part().Count, shard.MostParts)
	}
	return func(yield func(shard.Part, int) bool) {
		for index := 1; index <= count; index++ {
			if !yield(shard.Part{Index: index, Count: count}, logs[index]) {
				return
			}
		}
	}
}
