package record

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/taskq/taskq/internal/job/shard"
	"github.com/taskq/taskq/internal/text/hint"
	"github.com/taskq/taskq/internal/text/phrase"
)

// Runs are the last runs of one or more logs, such as those of a split's parts.
type Runs []*Timeline

// OpenRuns reads the logs, and puts parts in their order.
func OpenRuns(paths []string) (Runs, error) {
	var runs Runs
	for _, path := range paths {
		t, err := OpenTimeline(path)
		if err != nil {
			return nil, err
		}
		runs = append(runs, t)
	}
	slices.SortStableFunc(runs, func(a, b *Timeline) int { return a.part().Index - b.part().Index })
	return runs, nil
}

// part is the zero ID for a run that was not split.
func (t *Timeline) part() shard.ID { return *cmp.Or(t.setup.Shard, &shard.ID{}) }

// label tells a run from the others of a report.
func (t *Timeline) label() string {
	if t.setup.Shard == nil {
		return oneLine(t.path)
	}
	return oneLine(fmt.Sprintf("%s, %s", t.path, t.setup.Shard))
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
	return strings.TrimSuffix(fmt.Sprintf("%d runs, with %s: %s", len(r), phrase.Count(len(jobs), "job"), outcomes(jobs)), ": ")
}

// findings are sentences on the runs' balance, and on whether they make a whole.
func (r Runs) findings() []string {
	var longest, sum time.Duration
	for _, t := range r {
		longest, sum = max(longest, t.length), sum+t.length
	}
	findings := []string{fmt.Sprintf("The longest took %s, %.2f times the mean.", brief(longest), float64(longest)*float64(len(r))/float64(max(sum, 1)))}
	parts := r.parts()
	if len(parts) == 0 {
		return findings
	}
	if r.CheckSplit() != nil {
		return append(findings, "The parts are of different splits: some jobs may have run in no part.")
	}
	logs, count := map[int]int{}, min(parts[0].part().Count, shard.MostParts)
	for _, t := range parts {
		logs[t.part().Index]++
	}
	var missing []string
	for index := 1; index <= count; index++ {
		if part := (shard.Part{Index: index, Count: count}); logs[index] == 0 {
			missing = append(missing, part.String())
		} else if logs[index] > 1 {
			findings = append(findings, fmt.Sprintf("Part %s is here %d times.", part, logs[index]))
		}
	}
	if len(missing) > 0 {
		return append(findings, "There is no log of "+strings.Join(missing, ", ")+".")
	}
	return append(findings, "Every part of the split has a log.")
}

// WriteText draws the runs for a terminal, after an overview if there are several.
func (r Runs) WriteText(w io.Writer, options TextOptions) error {
	if len(r) == 1 && r[0].setup.Shard == nil {
		return r[0].WriteText(w, options)
	}
	out := bufio.NewWriter(w)
	if len(r) > 1 {
		fmt.Fprintln(out, r.headline())
		for _, t := range r {
			fmt.Fprintf(out, "  %s: %s\n", t.label(), t.headline())
		}
		fmt.Fprintf(out, "%s\n\n", strings.Join(r.findings(), "\n"))
	}
	for i, t := range r {
		if i > 0 {
			fmt.Fprintln(out)
		}
		fmt.Fprintf(out, "── %s\n", t.label())
		if err := t.WriteText(out, options); err != nil {
			return err
		}
	}
	return out.Flush()
}
