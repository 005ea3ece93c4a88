package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/taskq/taskq/runner"
)

// Hooks describes those of a worker. The commit that ends a run also stores a pendingHook,
// so that another worker runs the hook if this one dies first.
type Hooks struct {
	Worker string
	// Wants reports whether the worker has a hook for the entry.
	Wants func(*Record, Entry) bool
}

type pendingHook struct {
	header
	Job          Text      `json:"job_name"`
	AllowFailure bool      `json:"allow_failure,omitempty"`
	Entry        Entry     `json:"entry"`
	Worker       string    `json:"worker"`
	Since        time.Time `json:"since"`
}

const (
	hookPrefix       = reservedPrefix + "hook:"
	hookState  State = "hook"
	// checkHookEvery is how often others look whether its worker is alive. After hookAtMost
	// they take over all the same, since it may never have got the answer to its commit.
	checkHookEvery, hookAtMost = 2 * time.Second, 10 * time.Minute
)

func hookName(r *Record, e *Entry) string {
	return fmt.Sprintf("%s%s:%d:%d:%s", hookPrefix, r.Name, e.Attempt.Run, e.Ended.UnixNano(), e.Status)
}

// The index counts hooks by what they are about, so that a worker can tell whether it would run any.
const allowedSuffix = ":allowed"

func (h *pendingHook) indexState() State {
	state := hookState + ":" + State(h.Entry.Status)
	if h.AllowFailure {
		state += allowedSuffix
	}
	return state
}

func isHookState(state State) bool { return strings.HasPrefix(string(state), string(hookState)) }

// wantsAny reports whether the worker may have to take over one of the hooks that are counted.
func (h *Hooks) wantsAny(counts map[State]int) bool {
	for state, count := range counts {
		about, allowed := strings.CutSuffix(strings.TrimPrefix(string(state), string(hookState+":")), allowedSuffix)
		record, entry := &Record{Job: Job{Spec: Spec{AllowFailure: allowed}}}, Entry{}
		if entry.Status = runner.Status(about); count > 0 && isHookState(state) && h.isStored(record, entry) {
			return true
		}
	}
	return false
}

func (h *pendingHook) save(revision string, wake time.Time) (Change, error) {
	data, err := json.Marshal(h)
	index := Index{State: h.indexState(), WakeAt: wake}
	return Change{Name: string(h.Name), Expect: revision, Revision: NewID(), Data: data, Index: index, Move: Stay}, err
}

// isStored leaves out skipped ticks, of which a busy worker drops some anyway.
func (h *Hooks) isStored(r *Record, e Entry) bool { return h != nil && e.Ticks == 0 && h.Wants(r, e) }

// pending returns the changes that store the hooks for what a draft has ended.
func (h *Hooks) pending(d *draft) (changes []Change, err error) {
	for _, e := range d.JustEnded {
		if !h.isStored(&d.Record, e) {
			continue
		}
		hook := pendingHook{
			header: header{Format, Text(hookName(&d.Record, &e)), hookState},
			Job:    d.Name, AllowFailure: d.Spec.AllowFailure, Entry: e, Worker: h.Worker, Since: d.now,
		}
		change, err := hook.save("", d.now.Add(checkHookEvery))
		if err != nil {
			return nil, err
		}
		changes = append(changes, change)
	}
	return changes, nil
}

// HooksDone says that the hooks for the record's JustEnded have run.
func (q Queue) HooksDone(ctx context.Context, r *Record) (err error) {
	for _, e := range r.JustEnded {
		if q.Hooks.isStored(r, e) {
			err = errors.Join(err, overwrite(ctx, q, deletion(hookName(r, &e), "")))
		}
	}
	return err
}

// adoptHook returns a record with the entry in JustEnded, if this worker is to run its hook now.
func (q Queue) adoptHook(ctx context.Context, item Stored) (adopted *Record, _ error) {
	var hook pendingHook
	now := q.Now().UTC()
	if json.Unmarshal(item.Data, &hook) != nil || now.Sub(hook.Entry.Ended) > DefaultKeep {
		return nil, q.deleteItem(ctx, item.Name, item.Revision)
	}
	workers, err := q.Workers(ctx)
	if err != nil {
		return nil, err
	}
	record := &Record{Name: hook.Job, Job: Job{Spec: Spec{AllowFailure: hook.AllowFailure}}}
	record.JustEnded = []Entry{hook.Entry}
	isAlive := slices.ContainsFunc(workers, func(w Worker) bool { return w.Name == hook.Worker })
	if (!isAlive || now.Sub(hook.Since) > hookAtMost) && q.Hooks.isStored(record, hook.Entry) {
		adopted, hook.Worker, hook.Since = record, q.Hooks.Worker, now
	}
	change, err := hook.save(item.Revision, now.Add(checkHookEvery))
	if err == nil {
		err = q.Commit(ctx, change)
	}
	if errors.Is(err, ErrConflict) {
		return nil, nil
	}
	return adopted, err
}
