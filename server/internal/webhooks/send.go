package webhooks

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/stepwell-run/stepwell/server/internal/store"
)

const (
	attemptTimeout = 15 * time.Second
	// claimTime is how long an attempt keeps a message from other nodes, should its own die.
	claimTime = 2 * attemptTimeout
	// atOnce bounds the requests from one node to one webhook.
	atOnce = 16
)

// pauses come between the attempts at a message.
var pauses = []time.Duration{
	time.Second, 10 * time.Second, time.Minute, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour, 6 * time.Hour, 16 * time.Hour, 24 * time.Hour, 24 * time.Hour,
}

// client reaches only the address that an admin named.
var client = &http.Client{
	Timeout:       attemptTimeout,
	Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: atOnce, IdleConnTimeout: time.Minute},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// SendDue learns of other nodes' changes, and starts to send what is due until ctx
// ends. Each webhook has a sender of its own, so one that is slow holds up no other.
func (s *Service) SendDue(ctx context.Context) error {
	err := s.refresh(ctx)
	for _, w := range *s.known.Load() {
		if _, busy := s.sending.LoadOrStore(w.Name, true); !busy {
			s.senders.Go(func() {
				defer s.sending.Delete(w.Name)
				if err := s.drain(ctx, w.Name); err != nil && ctx.Err() == nil {
					s.log.Warn("a webhook's messages could not be sent", "webhook", w.Name, "error", err)
				}
			})
		}
	}
	return err
}

func (s *Service) drain(ctx context.Context, name string) error {
	for {
		due, err := store.All(s.db.Read(ctx), scanDelivery, selectDeliveries+` WHERE webhook = $1 AND due_at <= $2 ORDER BY due_at LIMIT $3`, name, store.Now(), atOnce)
		if err != nil || len(due) == 0 {
			return err
		}
		errs := make([]error, len(due))
		var attempts sync.WaitGroup
		for i, d := range due {
			attempts.Go(func() { errs[i] = s.attempt(ctx, name, d) })
		}
		attempts.Wait()
		if err := cmp.Or(errs...); err != nil {
			return err
		}
	}
}

func (s *Service) attempt(ctx context.Context, name string, d Delivery) error {
	var claimed int64
	err := s.db.Write(ctx, func(tx *store.Tx) (err error) {
		claimed, err = tx.Exec(`UPDATE webhook_deliveries SET attempts = attempts + 1, due_at = $4 WHERE id = $1 AND attempts = $2 AND due_at = $3`,
			d.ID, d.Attempts, d.NextAt, store.Now().Add(claimTime))
		return err
	})
	if err != nil || claimed == 0 {
		return err
	}
	status, next, reason := "delivered", time.Time{}, ""
	if err := s.post(ctx, name, d); err != nil {
		switch status, reason = "pending", err.Error(); {
		case ctx.Err() != nil:
			next, reason = store.Now(), "the server was stopping"
		case d.Attempts < len(pauses):
			next = store.Now().Add(pauses[d.Attempts])
		default:
			status = "failed"
			s.log.Warn("a webhook's message has used up its attempts", "webhook", name, "delivery", d.ID, "error", err)
		}
	}
	return s.db.Write(context.WithoutCancel(ctx), func(tx *store.Tx) error {
		_, err := tx.Exec(`UPDATE webhook_deliveries SET status = $3, due_at = $4, error = $5 WHERE id = $1 AND attempts = $2`, d.ID, d.Attempts+1, status, next, reason)
		return err
	})
}

func (s *Service) post(ctx context.Context, name string, d Delivery) error {
	to, err := s.stored.Use(ctx, name)
	if err != nil {
		return err
	}
	now := time.Now()
	signature, signErr := to.key.Sign(d.ID, now, d.Body)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.url, bytes.NewReader(d.Body))
	if err := errors.Join(err, signErr); err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "stepwell")
	request.Header.Set(standardwebhooks.HeaderWebhookID, d.ID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	response, err := client.Do(request)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("it did not answer within %s", attemptTimeout)
	} else if err != nil {
		return errors.Unwrap(err) // without the address
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // lets the connection be used again
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}
