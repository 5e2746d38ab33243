package api

import (
	"context"
	"crypto/sha256"
	"net/http"
	"sync"

	"github.com/stepwell-run/stepwell/server/internal/auth"
)

// ForMonitors serves a handler that is not a Route to viewers, and goes on doing so while
// the database is away. A token is looked up once, and is then good as a stream's is: until
// it expires or is revoked.
func (a *API) ForMonitors(handler http.Handler) http.HandlerFunc {
	var admitted sync.Map // the context that ends with each token, by a hash of its secret
	return func(w http.ResponseWriter, r *http.Request) {
		header := r.Header.Get("Authorization")
		secret, isBearer := auth.Bearer(header)
		key := sha256.Sum256([]byte(secret))
		if live, known := admitted.Load(key); !isBearer || !known || live.(context.Context).Err() != nil {
			live, stop, err := a.authenticate(context.Background(), header, true)
			if err == nil {
				if err = a.admit(live, Op{Role: auth.Viewer}, ""); err != nil {
					stop()
				}
			}
			if err != nil {
				a.WriteError(w, err)
				return
			}
			admitted.Store(key, live)
			context.AfterFunc(live, func() { stop(); admitted.Delete(key) })
		}
		handler.ServeHTTP(w, r)
	}
}
