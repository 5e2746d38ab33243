package runs

import (
	"context"
	"errors"
	"sync"
)

// A strand counts the goroutines that are working, and not waiting, in a part of
// a run. That is how the run knows when to park, a timeout when to stand still,
// and a branch when to give up its slot. The activation's mu guards it.
type strand struct {
	parent         *strand
	busy           int
	onIdle, onBusy func()

	slots    chan struct{} // of its group, if that has a limit
	claiming sync.Mutex
	holding  bool
}

func (s *strand) enter() {
	for ; s != nil; s = s.parent {
		if s.busy++; s.busy > 1 {
			return
		}
		if s.onBusy != nil {
			s.onBusy()
		}
	}
}

func (s *strand) leave() {
	for ; s != nil; s = s.parent {
		if s.busy--; s.busy > 0 {
			return
		}
		if s.holding {
			s.holding = false
			<-s.slots
		}
		if s.onIdle != nil {
			s.onIdle()
		}
	}
}

// claimSlots takes back the slots that a busy strand and its ancestors gave up.
func (s *strand) claimSlots() {
	if s == nil {
		return
	}
	s.parent.claimSlots()
	if s.slots == nil {
		return
	}
	s.claiming.Lock()
	defer s.claiming.Unlock()
	if !s.holding {
		s.slots <- struct{}{}
		s.holding = true
	}
}

// Group is a set of parallel branches. A branch that waits just blocks while the
// others work, and the run parks when all wait. After the first error, steps under
// way finish and are stored, no new one starts, and waits are withdrawn.
type Group struct {
	outer *Run
	inner Run
	halt  context.CancelCauseFunc
	slots chan struct{}
	done  chan struct{}

	// The activation's mu guards these.
	live    int
	awaited bool
	errs    []error
}

// Group returns an empty group in which at most limit branches work at once, or
// any number if it is 0. A branch that waits does not count.
func (r *Run) Group(limit int) *Group {
	g := &Group{outer: r, inner: *r, done: make(chan struct{})}
	g.inner.stop, g.halt = context.WithCancelCause(r.stop)
	if limit > 0 {
		g.slots = make(chan struct{}, limit)
	}
	return g
}

// Go starts a branch, in the group's scope, once there is a slot for it. In a
// group with no limit, a branch may start others.
func (g *Group) Go(fn func(*Run) error) {
	branch := g.inner
	branch.strand = &strand{parent: g.outer.strand, slots: g.slots}
	mu := &branch.a.mu
	mu.Lock()
	g.live++
	branch.strand.enter()
	mu.Unlock()
	branch.strand.claimSlots()
	go func() {
		_, err := guarded(func(r *Run) (struct{}, error) { return struct{}{}, fn(r) }, &branch)
		if err != nil {
			g.halt(haltCause(err))
		}
		mu.Lock()
		defer mu.Unlock()
		if err != nil {
			g.errs = append(g.errs, err)
		}
		if g.live--; g.live == 0 && g.awaited {
			g.outer.strand.enter() // on behalf of Wait, so that the run never looks idle
			close(g.done)
		}
		branch.strand.leave()
	}()
}

func haltCause(err error) error {
	if i, ok := errors.AsType[*interruption](err); ok {
		return i
	}
	return errSiblingFailed
}

// Wait returns once every branch has, with the first failure.
func (g *Group) Wait() error {
	defer g.halt(errParked)
	mu := &g.outer.a.mu
	mu.Lock()
	g.awaited = g.live > 0
	awaited := g.awaited
	if awaited {
		g.outer.strand.leave()
	}
	mu.Unlock()
	if awaited {
		<-g.done
		g.outer.strand.claimSlots()
	}
	return g.result()
}

// result is the first failure, as having begun wherever any did, so that one
// retry does them all again.
func (g *Group) result() error {
	if len(g.errs) == 0 {
		return nil
	}
	if err := g.outer.interrupted(); err != nil {
		return err
	}
	var first *Failure
	var steps []string
	for _, err := range g.errs {
		if !Interrupted(err) {
			failure := g.outer.Failure(err)
			if steps = append(steps, failure.Steps...); first == nil {
				first = failure
			}
		}
	}
	if first == nil {
		return g.errs[0]
	}
	return first.from(steps...)
}

// Parallel calls fn for each i below n, as the branches of a [Group]. They share
// this scope, so they must use different keys.
func (r *Run) Parallel(n, limit int, fn func(r *Run, i int) error) error {
	g := r.Group(limit)
	for i := range n {
		if err := g.inner.interrupted(); err != nil {
			g.Go(func(*Run) error { return err })
			break
		}
		g.Go(func(r *Run) error { return fn(r, i) })
	}
	return g.Wait()
}
