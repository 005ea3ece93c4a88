package queue

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/taskq/taskq/internal/text/hint"
)

const longestName = 1000

// addition is one job of an add.
type addition struct {
	Name Text `json:"name"`
	Spec Spec `json:"spec"`
	// Place is its index in the add, and Tie that among the jobs of the same schedule.
	Place int `json:"place,omitempty"`
	Tie   int `json:"tie,omitempty"`
	// Inherited is from the other jobs of the add.
	Inherited *int `json:"inherited,omitempty"`
	// wasAbsent is set if this process has looked for a job of that name, and found none.
	wasAbsent bool
	// isAlone is set for a single job that is from no file. Its errors leave out its name, which may be a random one.
	isAlone bool
}

// Add adds a job for each of the distinct names, all or nothing, and replaces any
// of that name. If that one is running, the new one waits for the attempt to end.
// A repeat that has not finished and has not changed is left alone.
//
// It returns the jobs as they were stored, before any verdict on their needs. Those
// of a large add may be missing, if another process has finished it.
func (q Queue) Add(ctx context.Context, names []string, specs []Spec) ([]*Record, error) {
	jobs, err := q.additionsOf(ctx, names, specs)
	if err != nil {
		return nil, err
	}
	added, err := q.addAll(ctx, jobs)
	if err != nil {
		return nil, err
	}
	err = q.raise(ctx, minimumsOutside(jobs))
	if err == nil {
		err = q.Settle(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("the jobs were added, but then: %w", err)
	}
	return added, nil
}

func (q Queue) addAll(ctx context.Context, jobs []addition) (added []*Record, err error) {
	names, pieces := namesOfAdditions(jobs), piecesOf(jobs)
	isLarge := len(pieces) > 1
	add := once(func(i int, d *draft) error {
		d.isNew = true
		return q.addUnlessOwned(d, &jobs[i])
	})
	began := q.Now().UTC()
	known, err := q.Get(ctx, names...)
	if err != nil {
		return nil, err
	}
	if isLarge {
		if err := q.dryRun(names, known, add); err != nil {
			return nil, err
		}
	}
	replaced := 0
	for i := range jobs {
		if jobs[i].wasAbsent = known[i] == nil; !jobs[i].wasAbsent {
			replaced++
		}
	}
	// The steps of a large add may be seen one by one if its jobs are new, and equally urgent.
	differsInPriority := func(job addition) bool { return job.priority() != jobs[0].priority() }
	needsFreeze := replaced > fewJobs || isLarge && (replaced > 0 || slices.ContainsFunc(jobs, differsInPriority))
	err = q.FrozenIf(ctx, needsFreeze, func(ctx context.Context) (err error) {
		if isLarge {
			added, err = q.addInBulk(ctx, pieces, began)
		} else {
			added, err = q.update(ctx, names, known, add)
		}
		return err
	})
	return added, err
}

// additionsOf checks an add, and returns its jobs in the order in which to store them.
func (q Queue) additionsOf(ctx context.Context, names []string, specs []Spec) ([]addition, error) {
	jobs, ties := make([]addition, len(specs)), map[When]int{}
	for i, spec := range specs {
		if name := names[i]; name == "" || len(name) > longestName || strings.Contains(name, "\x00") {
			return nil, Refuse(hint.Errorf("a queued job's name is 1 to 1,000 bytes, none of them NUL",
				"%.60q cannot name a job", name))
		}
		jobs[i] = addition{
			Name: Text(names[i]), Spec: spec, Place: i, Tie: ties[spec.When],
			isAlone: len(specs) == 1 && spec.Origin.File == "",
		}
		ties[spec.When]++
	}
	return q.arrange(ctx, jobs)
}

// addUnlessOwned keeps one file, or a pipe, from replacing the job of another file.
func (q Queue) addUnlessOwned(d *draft, job *addition) error {
	owner, origin := d.Spec.Origin, job.Spec.Origin
	isOwn := owner.Host == origin.Host && owner.File == origin.File
	if q.TakesOver || isOwn || origin.File == "" || !filepath.IsAbs(string(owner.File)) {
		return d.add(job)
	}
	return hint.Errorf("rename the job, use another --pool, or take it over with --force",
		"job %q was added from another file: %s on %s", job.Name, owner.File, owner.Host)
}

func (d *draft) add(job *addition) error {
	repeating := d.before != nil && d.Spec.Repeats() && !d.Finished()
	if repeating && sameJob(d.Spec, job.Spec) {
		if d.Spec.Origin == job.Spec.Origin && d.Spec.Environment == job.Spec.Environment {
			return errUnchanged
		}
		d.Spec.Origin, d.Spec.Environment = job.Spec.Origin, job.Spec.Environment
		return nil
	}
	keepsTicks := repeating && d.Spec.When == job.Spec.When && !d.Ticks.Next.IsZero()
	if !keepsTicks {
		d.missAllTicks()
	}
	d.relink = len(d.Spec.Needs)+len(job.Spec.Needs) > 0
	d.Inherited, d.Verdict, d.Delay = job.Inherited, Pending, 0
	// Nanoseconds apart, so that listings keep the order of a file.
	d.Job = Job{
		Version: d.Version + 1, Spec: job.Spec, Added: d.now.Add(time.Duration(job.Place)),
		Paused: d.Paused && repeating,
	}
	if keepsTicks && len(job.Spec.Needs) == 0 {
		d.continueTicks()
	} else if err := d.startOver(); err != nil {
		if job.isAlone {
			return err
		}
		return hint.Errorf(hint.Of(err), "%s: %w", job.Name, err)
	}
	d.Last = nil
	if d.Attempt == nil {
		d.clearOutput()
	}
	// A store orders equal times by name, so ties are set a microsecond apart.
	if d.Due.After(d.now) {
		d.Due = d.Due.Add(time.Duration(job.Tie) * time.Microsecond)
	}
	return nil
}

// sameJob compares the stored forms, in which an empty list is no list.
func sameJob(a, b Spec) bool {
	a.Origin, a.Environment = b.Origin, b.Environment
	storedA, errA := json.Marshal(a)
	storedB, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(storedA, storedB)
}

// Effect is what an add does to one job.
type Effect struct {
	// Before is nil if the job is new.
	Before *Record
	// Kept is set if the job is left alone.
	Kept bool
	// Changed names the settings that differ from those before.
	Changed []string
}

// PreviewAdd returns what Add would do to each job, or its error, and changes nothing.
func (q Queue) PreviewAdd(ctx context.Context, names []string, specs []Spec) ([]Effect, error) {
	jobs, err := q.additionsOf(ctx, names, specs)
	if err != nil {
		return nil, err
	}
	names = namesOfAdditions(jobs)
	known, err := q.Find(ctx, names...)
	if err != nil {
		return nil, err
	}
	effects := make([]Effect, len(jobs))
	return effects, q.dryRun(names, known, once(func(i int, d *draft) error {
		err := q.addUnlessOwned(d, &jobs[i])
		if d.before != nil && (err == nil || errors.Is(err, errUnchanged)) {
			effects[jobs[i].Place] = Effect{
				Before: d.before, Kept: d.Version == d.before.Version, Changed: changedSettings(d.before.Spec, d.Spec),
			}
		}
		return err
	}))
}

func changedSettings(before, after Spec) (keys []string) {
	old, current := settingsOf(before), settingsOf(after)
	all := maps.Clone(old)
	maps.Copy(all, current)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if !bytes.Equal(old[key], current[key]) {
			keys = append(keys, key)
		}
	}
	return keys
}

// settingsOf returns the stored form of each setting, with those of the schedule among the rest.
func settingsOf(spec Spec) map[string]json.RawMessage {
	settings, when := map[string]json.RawMessage{}, spec.When
	spec.Origin, spec.When, spec.Environment = Origin{}, When{}, ""
	// Neither step can fail for these types.
	stored, _ := json.Marshal(spec)
	_ = json.Unmarshal(stored, &settings)
	stored, _ = json.Marshal(when)
	_ = json.Unmarshal(stored, &settings)
	return settings
}
