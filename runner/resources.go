package runner

import (
	"cmp"
	"slices"
	"time"
)

// waitsBeforeKeeping is how often a task may be sent from one of its resources to
// another before it keeps those that it gets. If it never kept them it might never
// find them all free at once, and if it always did it would leave them idle.
const waitsBeforeKeeping = 4

// Use is a task's claim to some units of a resource while it runs.
type Use struct {
	Resource string
	Units    int
}

// resource is a pool of numbered units, and the tasks that wait for them.
//
// A task goes from the ready queue to the resource's when it is about to start
// and cannot have its units. It returns alone, once they are free, and calls
// up the next as it leaves. So a step costs the same however many wait.
type resource[T any] struct {
	size    int
	units   numbers
	waiting turns[T]
	// called has returned to the ready queue, and not yet had its turn.
	called *turn[T]
}

// claim is a Use of one attempt.
type claim[T any] struct {
	Use
	resource *resource[T]
	held     []int // nil until the units are taken
}

func newResources[T any](sizes map[string]int) map[string]*resource[T] {
	resources := make(map[string]*resource[T], len(sizes))
	for name, size := range sizes {
		resources[name] = &resource[T]{size: size}
	}
	return resources
}

// SetResource gives a resource so many units, at least one, and makes it if need
// be. Tasks that hold units keep them. A task that wants more units than are left
// waits until the resource grows again.
func (r *Runner[T]) SetResource(name string, units int) {
	r.update(func(time.Time) {
		if r.resources[name] == nil {
			r.resources[name] = &resource[T]{}
		}
		r.resources[name].size = max(units, 1)
		r.callNext(r.resources[name], nil)
	})
}

// resourcesAllow reports whether the first of the ready tasks can have all that
// it uses. If not, it moves the task to the queue of a resource that it lacks.
func (r *Runner[T]) resourcesAllow(e *entry[T]) bool {
	if len(e.Uses) == 0 {
		return true
	}
	t := e.turn
	if t.claims == nil {
		t.claims = r.claimsOf(e.Uses)
	}
	lacking := slices.IndexFunc(t.claims, func(c claim[T]) bool { return c.held == nil && !c.resource.allows(t, c.Units) })
	if lacking < 0 {
		return true
	}
	previous, next := t.waitedFor, t.claims[lacking].resource
	if previous != next {
		t.waits++
	}
	if t.waits > waitsBeforeKeeping {
		take(t.claims[:lacking])
	}
	t.waitedFor = next
	t.moveTo(&next.waiting)
	r.callNext(previous, t)
	return false
}

// claimsOf sorts by name. Tasks that keep one resource while they wait for
// another then take them in the same order, and cannot deadlock.
func (r *Runner[T]) claimsOf(uses []Use) []claim[T] {
	claims := make([]claim[T], len(uses))
	for i, use := range uses {
		claims[i] = claim[T]{Use: use, resource: r.resources[use.Resource]}
	}
	slices.SortFunc(claims, func(a, b claim[T]) int { return cmp.Compare(a.Resource, b.Resource) })
	return claims
}

// allows lets no task pass an earlier one that waits, which may want more units.
func (s *resource[T]) allows(t *turn[T], units int) bool {
	return units <= s.free() && (len(s.waiting) == 0 || t.before(s.waiting[0]))
}

func (s *resource[T]) free() int { return s.size - s.units.count }

func take[T any](claims []claim[T]) {
	for i := range claims {
		for c := &claims[i]; len(c.held) < c.Units; {
			c.held = append(c.held, c.resource.units.take())
		}
	}
}

// takeResources is for a task that has left the ready queue to start.
func (r *Runner[T]) takeResources(e *entry[T]) {
	if e.turn != nil {
		take(e.turn.claims)
		r.callNext(e.turn.waitedFor, e.turn)
	}
}

// endTurn gives back the units of an attempt that is over, or takes a task that
// will never start out of its queue.
func (r *Runner[T]) endTurn(e *entry[T]) {
	t := e.turn
	if t == nil {
		return
	}
	e.turn = nil
	t.moveTo(nil)
	for _, c := range t.claims {
		for _, unit := range c.held {
			c.resource.units.free(unit)
		}
		r.callNext(c.resource, t)
	}
}

// callNext returns the first task that waits for s to the ready queue, if its
// units are free and no earlier one is there. served, which may be nil, is a turn
// that has just left the ready queue, and so no longer holds the others up.
func (r *Runner[T]) callNext(s *resource[T], served *turn[T]) {
	if s == nil {
		return
	}
	if s.called == served {
		s.called = nil
	}
	if len(s.waiting) == 0 {
		return
	}
	first := s.waiting[0]
	wanted := first.claims[slices.IndexFunc(first.claims, func(c claim[T]) bool { return c.resource == s })].Units
	if wanted <= s.free() && (s.called == nil || first.before(s.called)) {
		s.called = first
		first.moveTo(&r.ready.turns)
	}
}

func (e *entry[T]) unitsHeld() map[string][]int {
	if len(e.Uses) == 0 {
		return nil
	}
	units := make(map[string][]int, len(e.Uses))
	for _, c := range e.turn.claims {
		units[c.Resource] = c.held
	}
	return units
}
