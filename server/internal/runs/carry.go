package runs

import "sync"

// MaxCarriedBytes bounds the inputs of the steps that are under way in one tree of runs.
const MaxCarriedBytes = 64 << 20

// ErrCarriesTooMuch refuses the input that would pass that limit.
var ErrCarriesTooMuch = Fail(CodeLimitExceeded,
	"the inputs of the steps under way are over the limit of %d MiB together; start fewer at once, or pass ids in place of content", MaxCarriedBytes>>20)

// A load is the size of the inputs that a tree of runs holds in memory.
type load struct {
	sync.Mutex
	bytes int
	asked int // the size of its questions, with those that are not in the root's journal yet
}

// Carry makes the input of the step with that key, and counts it until release is called.
// Inputs are made one at a time, so parallel steps cannot pass the limit together, and fill
// must not wait. A step that has finished, or may not start, needs none and gets the zero value.
func Carry[T interface{ Size() int }](r *Run, key string, fill func() (T, error)) (none T, release func(), _ error) {
	l := &r.a.root().load
	l.Lock()
	defer l.Unlock()
	if known := r.entry(r.Key(key)); known.finished() || r.interrupted() != nil {
		return none, func() {}, nil
	}
	input, err := fill()
	size := input.Size()
	if err == nil && l.bytes+size > MaxCarriedBytes {
		err = ErrCarriesTooMuch
	}
	if err != nil {
		return none, func() {}, err
	}
	l.bytes += size
	return input, func() {
		l.Lock()
		defer l.Unlock()
		l.bytes -= size
	}, nil
}
