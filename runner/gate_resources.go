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

// resourceGate applies Task.Uses.
//
// A task that is about to start and cannot have its units moves from the ready
// queue to the resource's. It returns alone, once they are free, and wakes the
// next as it leaves. So a step costs the same however many wait.
type resourceGate[T any] struct {
	baseGate[T]
	ready *readyQueue[T]
	named map[string]*resource[T]
}

func newResourceGate[T any](ready *readyQueue[T], sizes map[string]int) resourceGate[T] {
	named := make(map[string]*resource[T], len(sizes))
	for name, size := range sizes {
		named[name] = &resource[T]{size: size}
	}
	return resourceGate[T]{ready: ready, named: named}
}

// SetResource gives a resource so many units, at least one, and makes it if need
// be. Tasks that hold units keep them. A task that wants more units than are left
// waits until the resource grows again.
func (r *Runner[T]) SetResource(name string, units int) {
	r.update(func(time.Time) {
		s := cmp.Or(r.resources.named[name], &resource[T]{})
		r.resources.named[name], s.size = s, max(units, 1)
		r.resources.wakeNext(s, nil)
	})
}

func (g *resourceGate[T]) Admit(e *entry[T], wanted int, _ time.Time) int {
	if len(e.Uses) > 0 && e.state == pending {
		return g.admitOrQueue(e.turn)
	}
	for _, use := range e.Uses {
		wanted = min(wanted, g.named[use.Resource].free()/use.Units)
	}
	return wanted
}

// admitOrQueue returns 1 if the task can have all that it uses. If not, it moves
// the task to the queue of a resource that it lacks.
func (g *resourceGate[T]) admitOrQueue(t *turn[T]) int {
	if t.claims == nil {
		t.claims = g.claimsOf(t.task.Uses)
	}
	lacking := slices.IndexFunc(t.claims, func(c claim[T]) bool {
		return c.held == nil && !c.resource.allows(t, c.Units)
	})
	if lacking < 0 {
		return 1
	}
	previous, next := t.waitedFor, t.claims[lacking].resource
	if previous != next {
		t.waits++
	}
	if t.waits > waitsBeforeKeeping {
		takeUnits(t.claims[:lacking])
	}
	t.waitedFor = next
	t.moveTo(&next.waiting)
	g.wakeNext(previous, t)
	return 0
}

func (g *resourceGate[T]) Take(e *entry[T], _ time.Time) {
	if t := e.turn; t != nil {
		takeUnits(t.claims)
		g.wakeNext(t.waitedFor, t)
	}
}

func (g *resourceGate[T]) Release(e *entry[T]) {
	if e.turn == nil {
		return
	}
	for _, c := range e.turn.claims {
		for _, unit := range c.held {
			c.resource.units.free(unit)
		}
		g.wakeNext(c.resource, e.turn)
	}
}

// claimsOf sorts by name. Tasks that keep one resource while they wait for
// another then take them in the same order, and cannot deadlock.
func (g *resourceGate[T]) claimsOf(uses []Use) []claim[T] {
	claims := make([]claim[T], len(uses))
	for i, use := range uses {
		claims[i] = claim[T]{Use: use, resource: g.named[use.Resource]}
	}
	slices.SortFunc(claims, func(a, b claim[T]) int { return cmp.Compare(a.Resource, b.Resource) })
	return claims
}

// wakeNext returns the first task that waits for s to the ready queue, if its
// units are free and no earlier one is there. left, which may be nil, has just
// left the ready queue, and so no longer holds the others up.
func (g *resourceGate[T]) wakeNext(s *resource[T], left *turn[T]) {
	if s == nil {
		return
	}
	if s.woken == left {
		s.woken = nil
	}
	if len(s.waiting) == 0 {
		return
	}
	first := s.waiting[0]
	wanted := first.claims[slices.IndexFunc(first.claims, func(c claim[T]) bool { return c.resource == s })].Units
	if wanted <= s.free() && (s.woken == nil || first.before(s.woken)) {
		s.woken = first
		first.moveTo(&g.ready.turns)
	}
}

// resource is a pool of numbered units, and the tasks that wait for them.
type resource[T any] struct {
	size    int
	units   numbers
	waiting turns[T]
	// woken has returned to the ready queue, and not yet reached its front.
	woken *turn[T]
}

// allows lets no task pass an earlier one that waits, which may want more units.
func (s *resource[T]) allows(t *turn[T], units int) bool {
	return units <= s.free() && (len(s.waiting) == 0 || t.before(s.waiting[0]))
}

func (s *resource[T]) free() int { return s.size - s.units.count }

// claim is a Use of one attempt.
type claim[T any] struct {
	Use
	resource *resource[T]
	held     []int // nil until the units are taken
}

func takeUnits[T any](claims []claim[T]) {
	for i := range claims {
		for c := &claims[i]; len(c.held) < c.Units; {
			c.held = append(c.held, c.resource.units.take())
		}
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
