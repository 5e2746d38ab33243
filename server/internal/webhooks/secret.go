package webhooks

import (
	"encoding/base64"
	"errors"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/stepwell-run/stepwell/server/internal/fault"
)

const minKeyBytes, maxKeyBytes = 24, 64

// NoSecret is the problem of a new webhook, outgoing or incoming, that was given none.
var NoSecret = fault.Fields{{Path: "secret", Message: "is required for a new webhook; make one with: openssl rand -base64 32"}}

// Key reads a secret, with or without its customary "whsec_".
func Key(secret string) (*standardwebhooks.Webhook, error) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(strings.TrimSpace(secret), "whsec_"))
	if err != nil || len(key) < minKeyBytes || len(key) > maxKeyBytes {
		return nil, errors.New("must be 24 to 64 bytes in base64; make one with: openssl rand -base64 32")
	}
	return standardwebhooks.NewWebhookRaw(key)
}

// CheckSecret records a problem unless secret is one that Key reads.
func CheckSecret(problems *fault.Fields, secret string) {
	if _, err := Key(secret); err != nil {
		problems.Add("secret", "%v", err)
	}
}
