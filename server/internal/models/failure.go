package models

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"net/http"

	"github.com/tidwall/gjson"
)

// errBroken marks an answer that began and did not finish.
var errBroken = errors.New("the answer broke off")

// broken is errBroken with its cause, unless asking again would only give too much again.
func broken(cause error) error {
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](cause); {
	case cause == nil:
		return errBroken
	case tooLarge:
		return fmt.Errorf("the response is larger than %d MiB, the limit", maxResponseBytes>>20)
	case errors.Is(cause, bufio.ErrTooLong):
		return errors.New("a line of the response is too long to read")
	}
	return fmt.Errorf("%w: %w", errBroken, cause)
}

// providerError is a provider's own account of a failure.
type providerError struct {
	status  int // 0 for an error that has no HTTP status
	message string
	unpaid  bool
}

// newProviderError finds the message in an error body. Compatible servers nest
// it in different ways, and proxies send plain text or HTML.
func newProviderError(status int, body string) *providerError {
	doc := gjson.Parse(body)
	return &providerError{status, cmp.Or(doc.Get("error.message").Str, doc.Get("0.error.message").Str,
		doc.Get("error").Str, doc.Get("message").Str, doc.Get("detail").Str, body), isUnpaid(body)}
}

// isUnpaid recognises the 429 by which OpenAI says that an account has no credit left. Waiting does not end it.
func isUnpaid(body string) bool {
	const code = "insufficient_quota"
	return gjson.Get(body, "error.code").Str == code || gjson.Get(body, "error.type").Str == code
}

func (e *providerError) Error() string {
	if e.status < http.StatusMultipleChoices {
		return e.message
	}
	text := fmt.Sprintf("the provider answered %d: %s", e.status, e.message)
	switch {
	case e.unpaid:
		return "check the account's credit and spending limit; " + text
	case e.status == http.StatusUnauthorized:
		return "check the profile's apiKey; " + text
	case e.status == http.StatusNotFound:
		return "check the profile's model and baseUrl; " + text
	}
	return text
}

// passing reports whether the same request may succeed later.
func (e *providerError) passing() bool {
	switch e.status {
	case http.StatusOK, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return !e.unpaid
	}
	return e.status >= http.StatusInternalServerError
}
