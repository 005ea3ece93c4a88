package runner

import (
	"context"
	"math"
	"slices"
	"time"
)

const (
	// measureAt spares small runs the cost of asking for the capacity.
	measureAt = 4
	// riseEvery is how often a capacity that holds work back is reconsidered.
	riseEvery = time.Second
	// lastRise is the step after which a shortage counts as over.
	lastRise = 1024
)

// When nothing of ours will end by itself, a failed start is tried again after
// a pause. With nothing running at all, the shortage is someone else's and may
// well pass. With services running it is most likely theirs, and will not.
const (
	shortagePause                   = 50 * time.Millisecond
	triesAlone, triesBesideServices = 200, 5
)

// AwaitRoom is for work that could not start because the system is short of
// something, which reason names. It lowers the capacity, and waits until a new
// try makes sense. It reports false if none does, or ctx has ended.
type AwaitRoom = func(ctx context.Context, reason string) bool

// capacityGate keeps all work within what the system can bear. That is the lower
// of Options.Measure's estimate, and what was in progress when a start last failed.
type capacityGate[T any] struct {
	baseGate[T]
	runner *Runner[T]

	estimate bound // most is zero until it is measured
	shortage bound // most is zero if there is none
	step     int   // how far shortage rises next
	binding  bool  // it has held work back
	rising   bool  // a timer is set for rise

	held    [purposes]int // permits
	stalled int           // calls of AwaitRoom in progress
	// requests come from work that has begun, and go ahead of any task that has not.
	requests []*request
}

// bound is how many pieces of work may be in progress.
type bound struct {
	most   int
	reason string // what there is too little of
}

// permit is one piece of work's share of the capacity.
type permit struct {
	purpose     purpose
	held        bool
	futileTries uint8
}

type purpose uint8

const (
	forTask purpose = iota
	forService
	forAuxiliary
	purposes
)

type request struct {
	permit  *permit
	stalled bool
	granted chan struct{}
}

// Admit lets one task run however many services do, but none pass a start that has failed.
func (g *capacityGate[T]) Admit(_ *entry[T], wanted int, _ time.Time) int {
	if g.stalled > 0 {
		return 0
	}
	return g.allow(wanted, g.held[forTask])
}

func (g *capacityGate[T]) Take(e *entry[T], _ time.Time) {
	e.permit = permit{purpose: forTask}
	if e.Service {
		e.permit.purpose = forService
	}
	g.hold(&e.permit)
}

func (g *capacityGate[T]) Release(e *entry[T]) { g.free(&e.permit) }

func (g *capacityGate[T]) hold(p *permit) {
	p.held = true
	g.held[p.purpose]++
}

func (g *capacityGate[T]) free(p *permit) {
	if p.held {
		p.held = false
		g.held[p.purpose]--
	}
}

func (g *capacityGate[T]) used() int { return g.held[forService] + g.temporary() }

// temporary counts the work that will end by itself.
func (g *capacityGate[T]) temporary() int { return g.held[forTask] + g.held[forAuxiliary] }

// allow returns how many of the wanted permits there are. awaited counts those
// that the caller would wait for. If it is zero, the caller gets at least one.
func (g *capacityGate[T]) allow(wanted, awaited int) int {
	if g.estimate.most == 0 && wanted > measureAt-g.used() {
		g.measure()
	}
	spare := g.current().most - g.used()
	if spare <= 0 && awaited > 0 {
		g.holdBack()
		return 0
	}
	return min(wanted, max(spare, 1))
}

func (g *capacityGate[T]) current() bound {
	switch {
	case g.shortage.most > 0 && (g.estimate.most == 0 || g.shortage.most < g.estimate.most):
		return g.shortage
	case g.estimate.most > 0:
		return g.estimate
	}
	return bound{most: math.MaxInt}
}

// forTasks is what the services leave of the capacity.
func (g *capacityGate[T]) forTasks() bound {
	left := g.current()
	left.most = max(left.most-g.held[forService], 1)
	return left
}

// measure never lowers the estimate: a later one is taken under our own load.
func (g *capacityGate[T]) measure() {
	most, reason := math.MaxInt, ""
	if measure := g.runner.options.Measure; measure != nil {
		most, reason = measure(g.used())
	}
	if most = max(most, 1); most > g.estimate.most {
		g.estimate = bound{most, reason}
	}
}

// holdBack notes that the capacity keeps work waiting.
func (g *capacityGate[T]) holdBack() {
	if r, left := g.runner, g.forTasks(); !g.binding && r.options.OnShortage != nil {
		r.observer.notices = append(r.observer.notices, func() { r.options.OnShortage(left.most, left.reason) })
	}
	g.binding = true
	g.riseLater()
}

func (g *capacityGate[T]) riseLater() {
	if !g.rising {
		g.rising = true
		// This is not one of the run's alarms, since auxiliary work may outlast Run.
		time.AfterFunc(riseEvery, func() { g.runner.update(g.rise) })
	}
}

// rise lifts the bound in steps that double. They begin small because a start
// too many can make the forks of running jobs fail as well.
func (g *capacityGate[T]) rise(time.Time) {
	g.rising = false
	if g.runner.done() && len(g.requests) == 0 {
		return
	}
	g.measure()
	if g.shortage.most == 0 {
		return
	}
	g.shortage.most += g.step
	g.step *= 2
	if g.step > lastRise || g.shortage.most >= g.estimate.most {
		g.shortage, g.binding = bound{}, false
	} else {
		g.riseLater()
	}
}

// RunAuxiliary does work that is no task, such as a readiness probe or a hook. It takes
// no slot, but waits until the capacity allows it. If ctx ends first, work is not called.
func (r *Runner[T]) RunAuxiliary(ctx context.Context, work func(AwaitRoom)) {
	g, own := &r.capacity, &permit{purpose: forAuxiliary}
	defer r.update(func(time.Time) { g.free(own) })
	if g.await(ctx, &request{permit: own}) {
		work(func(ctx context.Context, reason string) bool { return g.awaitRoom(ctx, own, reason) })
	}
}

// awaitRoom takes the work in progress as all that the system can bear. Like
// await, it is called without the runner's lock.
func (g *capacityGate[T]) awaitRoom(ctx context.Context, own *permit, reason string) bool {
	var futile, hopeless bool
	g.runner.update(func(time.Time) {
		g.free(own)
		g.stalled++
		g.shortage, g.step = bound{max(g.used(), 1), reason}, 1
		g.holdBack()
		if futile = g.temporary() == 0; futile {
			own.futileTries++
			hopeless = own.futileTries > triesAlone || own.futileTries > triesBesideServices && g.used() > 0
		}
	})
	defer g.runner.update(func(time.Time) { g.stalled-- })
	if hopeless {
		return false
	}
	if futile {
		time.Sleep(shortagePause)
	}
	return g.await(ctx, &request{permit: own, stalled: true})
}

func (g *capacityGate[T]) await(ctx context.Context, own *request) bool {
	own.granted = make(chan struct{})
	g.runner.update(func(time.Time) { g.requests = append(g.requests, own) })
	select {
	case <-own.granted:
	case <-ctx.Done():
		g.runner.update(func(time.Time) {
			g.requests = slices.DeleteFunc(g.requests, func(other *request) bool { return other == own })
		})
	}
	return ctx.Err() == nil
}

// grantRequests answers them in order, as far as the capacity allows.
func (g *capacityGate[T]) grantRequests() {
	for ; len(g.requests) > 0; g.requests = g.requests[1:] {
		// Services can fill the capacity for good, so work goes over it rather
		// than wait for them. A first try does not wait for tasks either, which
		// may outlast a probe's timeout.
		next, awaited := g.requests[0], g.held[forAuxiliary]
		if next.stalled {
			awaited = g.temporary()
		}
		if awaited > 0 && g.allow(1, awaited) == 0 {
			return
		}
		g.hold(next.permit)
		close(next.granted)
	}
}
