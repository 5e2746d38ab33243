package models_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stepwell-run/stepwell/internal/limittest"
	"github.com/stepwell-run/stepwell/internal/memnet"
	"github.com/stepwell-run/stepwell/internal/modeltest"
	"github.com/stepwell-run/stepwell/server/internal/fault/faulttest"
	"github.com/stepwell-run/stepwell/server/internal/models"
)

// turnAfter takes a turn with each provider, which does something before it answers well.
// That may also answer in its place.
func turnAfter(t *testing.T, before func(http.ResponseWriter, *http.Request) (answered bool)) error {
	well := modeltest.Handler(modeltest.InTurn(modeltest.Say("Hello")))
	models.UseTransport(t, memnet.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); !before(w, r) {
			well.ServeHTTP(w, r)
		}
	}))
	var outcomes []error
	for _, provider := range []string{models.ProviderOpenAI, models.ProviderAnthropic} {
		_, err := models.New("test", models.Spec{Provider: provider, Model: "m", BaseURL: "http://provider.test/v1"}, "").Turn(t.Context(), ask("Hi"), nil)
		outcomes = append(outcomes, faulttest.WithCode(err))
	}
	if (outcomes[0] == nil) != (outcomes[1] == nil) {
		t.Errorf("the providers differ: %v", outcomes)
	}
	return errors.Join(outcomes...)
}

func TestAResponseHasALimitAndIsNotAskedForAgain(t *testing.T) {
	comment := ":" + strings.Repeat("x", 64<<10-2) + "\n"
	limittest.RefusesNear(t, "Models: One response", "larger than 64 MiB", func(n int) error {
		var requests atomic.Int32
		defer func() { same(t, requests.Load(), int32(2)) }()
		return turnAfter(t, func(w http.ResponseWriter, _ *http.Request) bool {
			requests.Add(1)
			w.Header().Set("Content-Type", "text/event-stream")
			for range n / len(comment) {
				_, _ = io.WriteString(w, comment)
			}
			return false
		})
	})
}

func TestLimitsOfWaitingForAProvider(t *testing.T) {
	limittest.Waits(t, "Models: A provider's silence", "sent nothing for 5m", func(t *testing.T, d time.Duration) error {
		return turnAfter(t, func(_ http.ResponseWriter, r *http.Request) bool {
			select {
			case <-time.After(d):
				return false
			case <-r.Context().Done():
				return true
			}
		})
	})
	limittest.Waits(t, "Models: A Retry-After that is waited for", "429", func(t *testing.T, d time.Duration) error {
		limitedUntil := map[string]time.Time{}
		return turnAfter(t, func(w http.ResponseWriter, r *http.Request) bool {
			if limitedUntil[r.URL.Path].IsZero() {
				limitedUntil[r.URL.Path] = time.Now().Add(d.Round(time.Second))
			}
			left := time.Until(limitedUntil[r.URL.Path])
			if left > 0 {
				w.Header().Set("Retry-After", fmt.Sprint(left.Seconds()))
				w.WriteHeader(http.StatusTooManyRequests)
			}
			return left > 0
		})
	})
}
