package auth

import (
	"sync"
	"testing"
	"testing/synctest"
)

func TestRequestsShareOnlyAReadThatBeganAfterTheyCame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l lookups
		var requests sync.WaitGroup
		stored, reads, answer := error(nil), 0, make(chan struct{})
		request := func(want error) {
			requests.Go(func() {
				_, err := l.do("hash", func() (Token, error) {
					seen := stored
					reads++
					<-answer
					return Token{}, seen
				})
				if (err == nil) != (want == nil) {
					t.Errorf("a request got %v, want %v", err, want)
				}
			})
			synctest.Wait()
		}
		request(nil)
		stored = ErrRevoked
		for range 5 {
			request(ErrRevoked)
		}
		close(answer)
		if requests.Wait(); reads != 2 || len(l.newest) != 0 {
			t.Errorf("six requests made %d reads and left %d behind, want 2 and 0", reads, len(l.newest))
		}
	})
}
