package pages

import "sync"

// A pump hands what is pushed to one function, in order and in batches. It has a
// goroutine only while it has work, which is what keeps an idle tab small.
type pump[T any] struct {
	handle func([]T)

	mu      sync.Mutex
	pending []T
	size    int
	idle    chan struct{} // closed when the goroutine ends; nil if there is none
	stopped bool
}

// push never blocks. It returns the total size of the items now waiting, for the
// caller to hold to its own bound.
func (p *pump[T]) push(item T, size int) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped {
		return 0
	}
	p.pending, p.size = append(p.pending, item), p.size+size
	if p.idle == nil {
		p.idle = make(chan struct{})
		go func() {
			for batch := p.take(); batch != nil; batch = p.take() {
				p.handle(batch)
			}
		}()
	}
	return p.size
}

func (p *pump[T]) take() (batch []T) {
	p.mu.Lock()
	defer p.mu.Unlock()
	batch, p.pending, p.size = p.pending, nil, 0
	if batch == nil {
		close(p.idle)
		p.idle = nil
	}
	return batch
}

// wait returns once everything pushed has been handled.
func (p *pump[T]) wait() {
	p.mu.Lock()
	idle := p.idle
	p.mu.Unlock()
	if idle != nil {
		<-idle
	}
}

// stop ignores later items, and waits for the earlier ones.
func (p *pump[T]) stop() {
	p.mu.Lock()
	p.stopped = true
	p.mu.Unlock()
	p.wait()
}
