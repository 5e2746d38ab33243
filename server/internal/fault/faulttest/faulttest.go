// Package faulttest shows tests the code of an error.
package faulttest

import (
	"errors"
	"fmt"

	"github.com/stepwell-run/stepwell/server/internal/fault"
)

// WithCode puts a fault's code before its message. Any other error, or nil, stays as it is.
func WithCode(err error) error {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return fmt.Errorf("%s %w", known.Code, err)
	}
	return err
}
