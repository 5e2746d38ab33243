package auth

import "sync"

// lookups lets the requests that bring one token at once share their reads of it. A
// request joins only a read that has not begun, so it sees all that was committed before it came.
type lookups struct {
	mu     sync.Mutex
	newest map[string]*lookup // by hash
}

type lookup struct {
	begun bool
	done  chan struct{}
	token Token
	err   error
}

func (l *lookups) do(hash string, read func() (Token, error)) (Token, error) {
	l.mu.Lock()
	last := l.newest[hash]
	if last != nil && !last.begun {
		l.mu.Unlock()
		<-last.done
		return last.token, last.err
	}
	if l.newest == nil {
		l.newest = map[string]*lookup{}
	}
	next := &lookup{begun: last == nil, done: make(chan struct{})}
	l.newest[hash] = next
	l.mu.Unlock()
	defer l.finish(hash, next)
	if last != nil {
		<-last.done
		l.mu.Lock()
		next.begun = true
		l.mu.Unlock()
	}
	next.token, next.err = read()
	return next.token, next.err
}

func (l *lookups) finish(hash string, one *lookup) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.newest[hash] == one {
		delete(l.newest, hash)
	}
	close(one.done)
}
