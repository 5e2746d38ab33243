package tools

import (
	"crypto/ed25519"
	"encoding/base64"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/stepwell-run/stepwell/server/internal/auth"
)

const (
	// SubjectHeader carries the signed subject to an HTTP tool.
	SubjectHeader = "Stepwell-Subject"
	// The keys in the _meta of a call to an MCP tool.
	subjectMeta   = "run.stepwell/subject"
	operationMeta = "run.stepwell/operationId"

	subjectLifetime = 5 * time.Minute
)

// Signer vouches for the user on whose behalf a tool is called. Its key comes
// from the server's secret key, so every node has the same one.
type Signer struct {
	key ed25519.PrivateKey
	id  string
}

// PublicKey is a JSON Web Key.
type PublicKey struct {
	Type      string `json:"kty"`
	Curve     string `json:"crv"`
	Algorithm string `json:"alg"`
	ID        string `json:"kid"`
	X         string `json:"x"`
}

func newSigner(box *auth.Box) *Signer {
	s := &Signer{key: ed25519.NewKeyFromSeed(box.Sign("tool-subject", nil))}
	s.id = s.PublicKey().X[:12]
	return s
}

// PublicKey returns the key with which a tool checks a subject.
func (s *Signer) PublicKey() PublicKey {
	return PublicKey{"OKP", "Ed25519", "EdDSA", s.id, base64.RawURLEncoding.EncodeToString(s.key.Public().(ed25519.PublicKey))}
}

// sign returns a JWT for one call to one tool, or "" if the call has no subject.
func (s *Signer) sign(tool string, call Call) string {
	if call.Subject.User == "" {
		return ""
	}
	now := time.Now()
	token := jwt.NewWithClaims(jwt.SigningMethodEdDSA, jwt.MapClaims{
		"iss": "stepwell", "aud": tool, "iat": now.Unix(), "exp": now.Add(subjectLifetime).Unix(), "jti": call.OperationID,
		"sub": call.Subject.User, "app": call.Subject.App, "tenant": call.Subject.Tenant, "run": call.RunID,
	})
	token.Header["kid"] = s.id
	signed, _ := token.SignedString(s.key) // fails only for a key of another type
	return signed
}
