package queue

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
)

// storedEnvironment holds the variables of a submitter, once for all the jobs that name it.
type storedEnvironment struct {
	header
	Pairs []Text `json:"pairs"`
	// Check is when a worker looks whether a job still names it, and deletes it if none does.
	Check time.Time `json:"check"`
}

const (
	environmentPrefix       = reservedPrefix + "env:"
	environmentState  State = "environment"
	environmentLease        = time.Hour
)

// EnvironmentName is what Spec.Environment has for these NAME=value pairs, which must be sorted.
func EnvironmentName(pairs []string) string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%q", pairs)))
}

func (e storedEnvironment) renewed(old Stored, now time.Time) (Change, error) {
	e.header, e.Check = header{Format, Text(old.Name), environmentState}, now.UTC().Add(environmentLease)
	data, err := json.Marshal(e)
	index := Index{State: environmentState, WakeAt: e.Check}
	return Change{Name: old.Name, Expect: old.Revision, Revision: NewID(), Data: data, Index: index, Move: Stay}, err
}

// StoreEnvironment must come shortly before the add of jobs that name it. It writes
// nothing if the environment is stored, and far from its next check.
func (q Queue) StoreEnvironment(ctx context.Context, pairs []string) error {
	for {
		found, err := q.Read(ctx, environmentPrefix+EnvironmentName(pairs))
		if err != nil {
			return err
		}
		var stored, e storedEnvironment
		if json.Unmarshal(found[0].Data, &stored) == nil && stored.Check.Sub(q.Now()) > environmentLease/2 {
			return nil
		}
		for _, pair := range pairs {
			e.Pairs = append(e.Pairs, Text(pair))
		}
		change, err := e.renewed(found[0], q.Now())
		if err == nil {
			err = q.Commit(ctx, change)
		}
		if !errors.Is(err, ErrConflict) {
			return err
		}
	}
}

// Environment returns the pairs that a Spec names. They are never nil without an error.
func (q Queue) Environment(ctx context.Context, name string) ([]string, error) {
	found, err := q.Read(ctx, environmentPrefix+name)
	if err != nil {
		return nil, err
	}
	var e storedEnvironment
	if json.Unmarshal(found[0].Data, &e) != nil {
		return nil, Refuse(errors.New("its environment is damaged in the queue: add the job again"))
	}
	pairs := make([]string, len(e.Pairs))
	for i, pair := range e.Pairs {
		pairs[i] = string(pair)
	}
	return pairs, nil
}

// checkEnvironments deletes those that no job names, and renews the others.
func (q Queue) checkEnvironments(ctx context.Context, due []Stored) error {
	if len(due) == 0 {
		return nil
	}
	jobs, err := Queue{Store: q.Store}.Jobs(ctx)
	if err != nil {
		return err
	}
	for _, item := range due {
		var e storedEnvironment
		change := deletion(item.Name, item.Revision)
		usesIt := func(r *Record) bool { return r.Spec.Environment == item.Name[len(environmentPrefix):] }
		if slices.ContainsFunc(jobs, usesIt) && json.Unmarshal(item.Data, &e) == nil {
			if change, err = e.renewed(item, q.Now()); err != nil {
				return err
			}
		}
		if err := q.Commit(ctx, change); err != nil && !errors.Is(err, ErrConflict) {
			return err
		}
	}
	return nil
}
