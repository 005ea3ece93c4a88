package runner

import "time"

// follow makes e wait for the end of each task in its After.
func (r *Runner[T]) follow(e *entry[T]) {
	for _, name := range e.After {
		earlier := r.named[name]
		if earlier == nil || earlier.passed && !r.options.KeepOpen {
			continue
		}
		earlier.followers = append(earlier.followers, e)
		if !earlier.passed {
			e.unmet++
		}
	}
}

// releaseFollowers is for a task that has ended, in whatever way.
func (r *Runner[T]) releaseFollowers(e *entry[T], now time.Time) {
	if e.passed {
		return
	}
	e.passed = true
	for _, follower := range e.followers {
		follower.unmet--
		if follower.unmet == 0 && follower.state == blocked && !r.halted {
			r.unblock(follower, now)
		}
	}
	if !r.options.KeepOpen {
		e.followers = nil
	}
}

// holdFollowers is the reverse of releaseFollowers.
func (e *entry[T]) holdFollowers() {
	if !e.passed {
		return
	}
	e.passed = false
	for _, follower := range e.followers {
		follower.unmet++
	}
}
