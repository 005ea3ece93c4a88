package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Hook is a kind of command that a worker may have, named by its flag.
type Hook string

// The hooks, in the order in which they run.
const (
	OnFailure Hook = "--on-failure"
	OnEnd     Hook = "--on-end"
)

// isFor is false for a remote job, since its submitter reports how it ends.
func (h Hook) isFor(r *Record, e *Entry) bool {
	switch {
	case r.Spec.Remote != nil:
		return false
	case r.adopted != "":
		return h == r.adopted
	case h == OnFailure:
		return e.Failed() && !r.Spec.AllowFailure || e.Status == Late
	}
	return e.Status != Missed && e.Status != Late
}

// HookCall is a hook, and the run, the alarm or the ticks that it is told of.
type HookCall struct {
	Hook  Hook  `json:"hook"`
	About Entry `json:"entry"`
}

// isStored leaves out skipped ticks, of which a busy worker drops some anyway.
func (c *HookCall) isStored() bool { return c.About.Ticks == 0 }

func (c *HookCall) itemName(job Text) string {
	e := &c.About
	return fmt.Sprintf("%s%s:%d:%d:%s%s", hookPrefix, job, e.Attempt.Run, e.Ended.UnixNano(), e.Status, c.Hook)
}

func (r *Record) hookCalls(hooks ...Hook) (calls []HookCall) {
	for i := range r.JustEnded {
		for _, hook := range hooks {
			if hook.isFor(r, &r.JustEnded[i]) {
				calls = append(calls, HookCall{hook, r.JustEnded[i]})
			}
		}
	}
	return calls
}

// Hooks describes those of a worker. The commit that ends a run also stores a pendingHook for
// each call, so that another worker makes it if this one dies first.
type Hooks struct {
	Worker string
	Has    []Hook
}

// Calls returns what the worker is to run after the change that returned r.
func (h *Hooks) Calls(r *Record) []HookCall { return r.hookCalls(h.Has...) }

func (h *Hooks) has(hook Hook) bool { return h != nil && slices.Contains(h.Has, hook) }

// wantsAny reports whether the worker may have to take over one of the hooks that are counted.
func (h *Hooks) wantsAny(counts map[State]int) bool {
	isPending := func(hook Hook) bool { return counts[hook.held()]+counts[hook.unheld()] > 0 }
	return h != nil && slices.ContainsFunc(h.Has, isPending)
}

type pendingHook struct {
	header
	HookCall
	Job Text `json:"job_name"`
	// Worker is empty while the call waits for one that has the hook.
	Worker string    `json:"worker"`
	Since  time.Time `json:"since"`
}

const (
	hookPrefix       = reservedPrefix + "hook:"
	hookState  State = "hook"
	// CheckHooksEvery is how often workers look for calls whose own is gone.
	CheckHooksEvery = 2 * time.Second
	// After hookAtMost they take over all the same, since it may never have got the answer to its commit.
	hookAtMost = 10 * time.Minute
)

// The index counts the calls of each hook, by whether they have a worker.
func (h Hook) held() State   { return hookState + State(h) }
func (h Hook) unheld() State { return h.held() + ":unheld" }

func isHookState(state State) bool { return strings.HasPrefix(string(state), string(hookState)) }

func (p *pendingHook) expires() time.Time { return p.About.Ended.Add(DefaultKeep) }

// handTo leaves the call with no worker, unless this one has its hook.
func (p *pendingHook) handTo(h *Hooks, now time.Time) (taken bool) {
	p.Worker, p.Since = "", now
	if taken = h.has(p.Hook); taken {
		p.Worker = h.Worker
	}
	return taken
}

// save lets a call with no worker sleep, so that it costs those without its hook nothing.
func (p *pendingHook) save(revision string, now time.Time) (Change, error) {
	data, err := json.Marshal(p)
	index := Index{State: p.Hook.held(), WakeAt: now.Add(CheckHooksEvery)}
	if p.Worker == "" {
		index = Index{State: p.Hook.unheld(), WakeAt: p.expires()}
	}
	return Change{Name: string(p.Name), Expect: revision, Revision: NewID(), Data: data, Index: index, Move: Stay}, err
}

// pending returns the changes that store the calls for what a draft has ended. An alarm or an
// unattended run falls to whoever sees it first, so those get the hooks of other workers too.
func (h *Hooks) pending(d *draft) (changes []Change, err error) {
	if h == nil {
		return nil, nil
	}
	isAlarm := func(e Entry) bool { return e.Status == Late }
	if len(h.Has) == 0 && !d.unattended && !slices.ContainsFunc(d.JustEnded, isAlarm) {
		return nil, nil
	}
	for _, call := range d.hookCalls(OnFailure, OnEnd) {
		if !call.isStored() || !h.has(call.Hook) && !d.unattended && !isAlarm(call.About) {
			continue
		}
		hook := pendingHook{header: header{Format, Text(call.itemName(d.Name)), hookState}, HookCall: call, Job: d.Name}
		hook.handTo(h, d.now)
		change, err := hook.save("", d.now)
		if err != nil {
			return nil, err
		}
		changes = append(changes, change)
	}
	return changes, nil
}

// HookDone says that one of the record's Calls has been made.
func (q Queue) HookDone(ctx context.Context, r *Record, call HookCall) error {
	if !call.isStored() {
		return nil
	}
	return overwrite(ctx, q, deletion(call.itemName(r.Name), ""))
}

// AdoptHooks takes the calls that wait for a worker with this one's hooks. It returns a record
// for each, also beside an error.
func (q Queue) AdoptHooks(ctx context.Context) (adopted []*Record, _ error) {
	tally, err := q.Tally(ctx, time.Time{})
	if err != nil {
		return nil, err
	}
	for _, hook := range q.Hooks.Has {
		if tally.Counts[hook.unheld()] == 0 {
			continue
		}
		items, err := q.Scan(ctx, hook.unheld())
		if err != nil {
			return adopted, err
		}
		for _, item := range items {
			if !strings.HasPrefix(item.Name, hookPrefix) || !strings.HasSuffix(item.Name, string(hook)) {
				continue
			}
			record, err := q.adoptHook(ctx, item)
			if err != nil {
				return adopted, err
			}
			if record != nil {
				adopted = append(adopted, record)
			}
		}
	}
	return adopted, nil
}

// adoptHook returns a record whose Calls are the item's, if this worker is to make it now.
func (q Queue) adoptHook(ctx context.Context, item Stored) (adopted *Record, _ error) {
	var hook pendingHook
	now := q.Now().UTC()
	if json.Unmarshal(item.Data, &hook) != nil || hasCome(hook.expires(), now) {
		return nil, q.deleteItem(ctx, item.Name, item.Revision)
	}
	workers, err := q.Workers(ctx)
	if err != nil {
		return nil, err
	}
	// Its own first heartbeat may be on the way.
	isAlive := q.Hooks.has(hook.Hook) && hook.Worker == q.Hooks.Worker ||
		slices.ContainsFunc(workers, func(w Worker) bool { return w.Name == hook.Worker })
	if (!isAlive || now.Sub(hook.Since) > hookAtMost) && hook.handTo(q.Hooks, now) {
		adopted = &Record{Name: hook.Job, JustEnded: []Entry{hook.About}, adopted: hook.Hook}
	}
	change, err := hook.save(item.Revision, now)
	if err == nil {
		err = q.Commit(ctx, change)
	}
	if errors.Is(err, ErrConflict) {
		return nil, nil
	}
	return adopted, err
}
